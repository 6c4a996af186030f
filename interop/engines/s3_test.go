//go:build interop

package engines

import (
	"fmt"
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

// TestS3 has engines exchange tables in a bucket. Each brings its own keys.
func TestS3(t *testing.T) {
	s3 := rig.S3(t, "tables")
	withS3A := rig.Metastore(t, rig.Hive3,
		"fs.s3a.endpoint="+s3.URL, "fs.s3a.access.key="+s3.AccessKey, "fs.s3a.secret.key="+s3.SecretKey)
	withoutS3 := rig.Metastore(t, rig.Hive3)
	gate := rig.Lakegate(t, fmt.Sprintf(`
default_catalog: lake
catalogs:
  lake: {type: native, location: "s3://tables/lake"}
  hive: {type: hms, uri: %q, location: "s3://tables/hive"}
  hive_without_s3: {type: hms, uri: %q, location: "s3://tables/hive_without_s3"}
storage:
  - {prefix: "s3://tables/", endpoint: %q, region: %q, path_style: true, access_key_id: %q, secret_access_key: %q}
`, withS3A.URI, withoutS3.URI, s3.URL, s3.Region, s3.AccessKey, s3.SecretKey))
	catalogs := []string{"lake", "hive", "hive_without_s3"}

	link := rig.Link{Gate: gate, Keys: s3}
	spark, duckdb := startSQL(t, "spark", link), startSQL(t, "duckdb", link)
	clients := map[string]client{"spark": spark, "duckdb": duckdb, "pyiceberg": pyIceberg{link}}
	if rig.Full() {
		clients["trino"] = startSQL(t, "trino", link)
	}
	for _, catalog := range catalogs {
		t.Run(catalog, func(t *testing.T) {
			exchange(t, catalog, clients)

			// The create and both appends each left a metadata file under the catalog's location.
			for _, namespace := range []string{"by_spark", "by_pyiceberg"} {
				table := catalog + "." + namespace + ".events"
				session{t, spark.engine}.expect(fmt.Sprintf(
					"SELECT count(*) FROM %s.metadata_log_entries WHERE file LIKE 's3://tables/%s/%%'", table, catalog), "3")
			}
		})
	}
}
