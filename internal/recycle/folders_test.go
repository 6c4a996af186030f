package recycle

import (
	"slices"
	"testing"
)

func TestPossibleFoldersAreAsWrittenAndAsHadoopReadsThem(t *testing.T) {
	for location, want := range map[string]folders{
		"s3a://b/t":      {"s3://b/t/"},
		"s3://b//t/./x":  {"s3://b//t/./x/", "s3://b/t/x/"},
		"/t//x":          {"file:///t/x/", "hdfs:///t/x/"},
		"file:/t":        {"file:///t/"},
		"viewfs:///t":    {"hdfs:///t/"},
		"hdfs://n n/t":   {"hdfs:///t/"},
		"not a location": nil,
	} {
		if got := possibleFolders(location); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", location, got, want)
		}
	}
}

func TestOnlyAnotherNameForHDFSIsADoubt(t *testing.T) {
	for location, doubt := range map[string]bool{"hdfs://nn/u/../t/x": false, "hdfs://other/u/../t/x": true, "hdfs://other/u": false} {
		if err := foldersAt("hdfs://nn/t").checkAliases(possibleFolders(location), false); (err != nil) != doubt {
			t.Errorf("%q: got %v", location, err)
		}
	}
}
