//go:build interop

// Package kit runs Apache Iceberg's REST Compatibility Kit against lakegate.
package kit

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

// kitSize is the number of tests that the kit runs. It skips 15 more on every server.
const kitSize = 145

func TestNative(t *testing.T) {
	t.Run("uncached", func(t *testing.T) { checkUncached(t, "type: native") })
	if rig.Full() { // otherwise the replicas stand for it
		t.Run("cached", func(t *testing.T) { checkCached(t, "type: native") })
	}
}

func TestMetastore(t *testing.T) {
	versions := []string{rig.Hive3}
	if rig.Full() {
		versions = append(versions, rig.Hive2, rig.Hive4)
	}
	for _, version := range versions {
		fresh := func(t *testing.T) string { return "type: hms, uri: " + rig.Metastore(t, version).URI }
		t.Run(version+"/cached", func(t *testing.T) { checkCached(t, fresh(t)) })
		if rig.Full() {
			t.Run(version+"/uncached", func(t *testing.T) { checkUncached(t, fresh(t)) })
		}
	}
}

func checkUncached(t *testing.T, source string) {
	runKit(t, source, "cache: {max_size: 0}").check(t, "")
}

func checkCached(t *testing.T, source string) {
	// That test moves a metadata file away and wants the next load to fail, which it cannot from a cache.
	runKit(t, source, "").check(t, "testLoadTableWithMissingMetadataFile")
}

func runKit(t *testing.T, source, settings string) report {
	t.Helper()
	return runKitAt(t, rig.Lakegate(t, kitConfig(t, source, settings)).URL)
}

func kitConfig(t *testing.T, source, settings string) string {
	// The kit asks for fixed table locations under /tmp, and for others in its temporary folder.
	return fmt.Sprintf(`
catalogs:
  kit: {%s, location: "file://%s", allowed_locations: ["file:///tmp", "file://%s"]}
%s`, source, t.TempDir(), os.TempDir(), settings)
}

func runKitAt(t *testing.T, url string) report {
	t.Helper()
	dir := t.TempDir()
	// The status is 1 when a test fails; the report tells that from a kit that did not run.
	output, status := rig.Command(t, "iceberg/kit", dir, url,
		"warehouse=kit", "rck.requires-namespace-create=true").CombinedOutput()
	data, err := os.ReadFile(filepath.Join(dir, "TEST-junit-platform-suite.xml"))
	if err != nil {
		t.Fatalf("the kit left no report: %v\n%s", status, output)
	}
	var r report
	if err := xml.Unmarshal(data, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// report is a JUnit XML report.
type report struct {
	Cases []struct {
		Class   string    `xml:"classname,attr"`
		Name    string    `xml:"name,attr"`
		Skipped *struct{} `xml:"skipped"`
		Failure string    `xml:"failure"`
		Error   string    `xml:"error"`
	} `xml:"testcase"`
}

// check wants every test to pass but the method mustFail, if one is named.
func (r report) check(t *testing.T, mustFail string) {
	t.Helper()
	passed, want := 0, kitSize
	if mustFail != "" {
		want--
	}
	for _, c := range r.Cases {
		method, _, _ := strings.Cut(c.Name, "(")
		switch problem := c.Failure + c.Error; {
		case c.Skipped != nil:
		case problem == "" && method == mustFail:
			t.Errorf("%s passed: is the cache on?", c.Name)
		case problem == "":
			passed++
		case method != mustFail:
			t.Errorf("%s.%s: %.1000s", c.Class, c.Name, problem)
		}
	}
	if passed != want {
		t.Errorf("%d tests passed, want %d", passed, want)
	}
}
