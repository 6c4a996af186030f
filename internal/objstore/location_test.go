package objstore_test

import (
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func TestAliasesResolveAndKeysStay(t *testing.T) {
	for want, spellings := range map[string][]string{
		"file:///x/a%2Fb":          {"/x/a%2Fb", "file:/x/a%2Fb", "file://localhost/x/a%2Fb", "FILE:///x//./a%2Fb", "//x/a%2Fb"},
		"file:///":                 {"/", "file:/"},
		"file:///x/":               {"/x//"},
		"file:///x/../y":           {"/x/../y"},
		"s3://b/":                  {"s3://b"},
		"s3://b//a%2Fb//./c?d#e +": {"s3a://b//a%2Fb//./c?d#e +", "s3n://b//a%2Fb//./c?d#e +"},
		"gs://b/k":                 {"gcs://b/k"},
		"hdfs://nn/a/k":            {"HDFS://NN:8020/a/k", "hdfs://me@nn//a//./k"},
		"abfs://c@a.blob.core.windows.net/k@x.dfs.y": {
			"abfss://c@a.dfs.core.windows.net/k@x.dfs.y", "wasb://c@A.blob.core.windows.net/k@x.dfs.y", "wasbs://c@a/k@x.dfs.y",
		},
	} {
		for _, spelling := range append(spellings, want) {
			if got, err := objstore.ParseLocation(spelling); err != nil || got.String() != want {
				t.Errorf("ParseLocation(%q) = %q, %v; want %q", spelling, got, err, want)
			}
		}
	}
	got, err := objstore.ParseLocation("abfss://c@a.dfs.core.windows.net/t/x")
	if want := (objstore.Location{Scheme: "abfs", Bucket: "c", Host: "a.blob.core.windows.net", Key: "t/x"}); err != nil || got != want {
		t.Errorf("got %#v, %v; want %#v", got, err, want)
	}
}

func TestMalformedLocations(t *testing.T) {
	for _, location := range []string{
		"", "relative/path", "a b://c/d", "file:", "file:x", "file:x/y", "file://", "file://host/x", "file:localhost/x", "/a\x00b",
		"s3:/b/k", "s3://", "s3:///k", "s3://b/\xff", "s3://b/" + strings.Repeat("k", 1025), "abfs://host/k", "abfs://@host/k",
		"s3://id:hunter2@b/k", "s3://b c/k", "abfs://c@a?sig=hunter2",
	} {
		_, err := objstore.ParseLocation(location)
		if !errs.Is(err, errs.Invalid) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("ParseLocation(%q): got %v, want Invalid and no secret", location, err)
		}
	}
}

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		prefix, location string
		want             bool
	}{
		{"s3://b/t", "s3a://b/t/x", true},
		{"s3://b/t/", "s3://b/t", true},
		{"s3://b/t", "s3://b/t/", true},
		{"s3://b", "s3://b/x", true},
		{"file:/t", "/t//x..y", true},
		{"s3://b/t", "s3://b/t2/x", false},
		{"s3://b/t", "s3://b/t%2Fx", false},
		{"s3://b/t", "s3://b//t/x", false},
		{"s3://b/t", "s3://b", false},
		{"s3://b", "s3://b2/x", false},
		{"s3://b/t", "gs://b/t/x", false},
		{"abfs://c@a/t", "abfs://c@other/t/x", false},
		{"s3://b/t", "s3://b/t/../u", false},
		{"/t", "/t/..", false},
		{"", "", false},
	} {
		if got := objstore.Within(c.prefix, c.location); got != c.want {
			t.Errorf("Within(%q, %q) = %v", c.prefix, c.location, got)
		}
	}
}

func TestFolderOf(t *testing.T) {
	for file, want := range map[string]string{"s3://b/t/x": "s3://b/t", "s3://b/t//x": "s3://b/t/", "x": ""} {
		if got := objstore.FolderOf(file); got != want {
			t.Errorf("FolderOf(%q) = %q, want %q", file, got, want)
		}
	}
}

func TestJoin(t *testing.T) {
	for want, parts := range map[string][]string{
		"s3://b/t/metadata/x": {"s3://b/t//", "/metadata/", "", "x"},
		"s3://b/a//b/c//d/":   {"s3://b/a//b", "c//d/"},
		"s3://b/t/":           {"s3://b/t/"},
		"file:///x":           {"file:///", "x"},
		"file:/x":             {"file:/", "x"},
		"/x":                  {"/", "x"},
	} {
		if got := objstore.Join(parts[0], parts[1:]...); got != want {
			t.Errorf("Join(%q) = %q, want %q", parts, got, want)
		}
	}
}
