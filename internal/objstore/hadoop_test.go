package objstore_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/objstore"
)

func useNameServices(t *testing.T) {
	objstore.UseHDFSNames(objstore.HDFSNames{
		Default:  "nn1:8020",
		Services: map[string]string{"prod": "Prod", "nn1": "Prod", "nn2:9000": "Prod", "backup": "backup"},
	})
	t.Cleanup(func() { objstore.UseHDFSNames(objstore.HDFSNames{}) })
}

func TestSettingsResolveTheNamesOfHDFS(t *testing.T) {
	if l, err := objstore.ParseLocation("hdfs:///x"); err == nil {
		t.Errorf("with no default file system, got %s", l)
	}
	useNameServices(t)
	for want, spellings := range map[string][]string{
		"hdfs://Prod/x/y":     {"hdfs:///x/y", "hdfs:/x/y", "hdfs://prod//x//y", "hdfs://NN1/x/y", "hdfs://nn1:8020/x/y", "hdfs://nn2:9000/x/y"},
		"hdfs://nn2/x":        {"hdfs://nn2:8020/x"},
		"hdfs://Prod/x/../y/": {"hdfs:///x/../y/"},
	} {
		for _, spelling := range append(spellings, want) {
			if got, err := objstore.ParseLocation(spelling); err != nil || got.String() != want {
				t.Errorf("ParseLocation(%q) = %q, %v; want %q", spelling, got, err, want)
			}
		}
	}
}

func TestOnlyTwoNameServicesAreKnownToDiffer(t *testing.T) {
	useNameServices(t)
	for location, want := range map[string]bool{
		"hdfs://nn1/t/x": true, "hdfs://10.0.0.1/t/x": true, "viewfs://all/t//x": true, "webhdfs://nn1:9870/t": true, "/t/x": true,
		"hdfs://backup/t/x": false, "hdfs://10.0.0.1/t2": false, "file:///t/x": false, "s3://prod/t/x": false,
	} {
		if got := objstore.MayBeWithin("hdfs://prod/t", location); got != want {
			t.Errorf("MayBeWithin of %q = %v", location, got)
		}
	}
}
