package connect

import (
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

var spark = engine{
	comment:  "#",
	usage:    "For conf/spark-defaults.conf, or --properties-file. Spark needs the iceberg-spark-runtime jar.",
	trust:    javaTrust,
	reserved: []string{"spark_catalog"},
	rest: func(s *Settings, t target) error {
		if len(s.Blocks) == 0 {
			s.Blocks = []Block{sparkSession()}
		}
		addSparkCatalog(s, t, "rest", javaREST(t))
		return nil
	},
	thrift: func(s *Settings, t target) error {
		if len(s.Blocks) == 0 {
			s.Blocks = []Block{sparkHiveSession(t)}
			s.notef("Spark has one metastore for Hive tables: those of %s are in spark_catalog.", t.Name)
			if t.has(objstore.SchemeS3) {
				s.notef("For Hive tables on S3, Spark needs the hadoop-aws jar.")
			}
		}
		addSparkCatalog(s, t, "hive", javaHive(t))
		return nil
	},
	write: func(w *strings.Builder, blocks []Block) {
		for _, b := range blocks {
			w.WriteString("\n")
			writeProperties(w, b.Properties)
		}
	},
}

func sparkSession() Block {
	return Block{Kind: SessionBlock, Properties: Properties{
		{"spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"},
	}}
}

func sparkHiveSession(t target) Block {
	session := sparkSession()
	p := &session.Properties
	p.set("spark.sql.catalogImplementation", "hive")
	// Spark keeps a table's schema and its list of files until REFRESH TABLE.
	p.set("spark.sql.filesourceTableRelationCacheSize", "0")
	p.set("spark.sql.hive.filesourcePartitionFileCacheSize", "0")

	hadoop := append(Properties{{"hive.metastore.uris", t.url}}, hiveSecurity(t.Door)...)
	store, onS3 := t.ownS3()
	if onS3 {
		hadoop.set("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem") // Hadoop by itself knows only s3a://
	}
	hadoop.set("fs.s3a.endpoint", store.endpoint)
	hadoop.set("fs.s3a.endpoint.region", store.region)
	hadoop.set("fs.s3a.path.style.access", store.pathStyle)
	hadoop.set("fs.s3a.access.key", store.keyID)
	hadoop.set("fs.s3a.secret.key", store.secret)
	for _, property := range hadoop {
		p.set("spark.hadoop."+property.Key, property.Value)
	}
	return session
}

func addSparkCatalog(s *Settings, t target, kind string, iceberg Properties) {
	key := "spark.sql.catalog." + t.alias
	p := Properties{{key, "org.apache.iceberg.spark.SparkCatalog"}, {key + ".type", kind}}
	for _, property := range iceberg {
		p.set(key+"."+property.Key, property.Value)
	}
	s.add(t, p)
	noteBundles(s, t)
}
