//go:build interop

// Package release installs lakegate in each way that the docs offer, and follows the README with the result.
// It works on a clone, and so on the last commit.
package release

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

const patience = 2 * time.Minute

func TestRelease(t *testing.T) {
	clone := reader{t: t, folder: t.TempDir()}
	clone.run("git", "clone", "--quiet", rig.Root(t), ".")
	readme := readReadme(t, clone.folder)
	installed, dist := goInstall(clone, readme.install), release(clone)
	unpacked := unpack(t, dist)

	t.Run("GoInstall", func(t *testing.T) { testQuickStart(newcomer(t, installed), readme.quickStart) })
	t.Run("Archive", func(t *testing.T) { testQuickStart(newcomer(t, unpacked), readme.quickStart) })
	t.Run("Metastore", func(t *testing.T) { testMetastore(newcomer(t, unpacked), readme.metastore) })
	t.Run("Binaries", func(t *testing.T) { testBinaries(t, dist) })
	t.Run("Deb", func(t *testing.T) { testDeb(t, dist) })
}

// goInstall runs the README's commands with a GOPATH of their own, and returns the folder in which the shell then finds lakegate.
func goInstall(clone reader, blocks []block) string {
	gopath := clone.t.TempDir()
	clone.env = []string{"GOPATH=" + gopath, "GOBIN=", "GOMODCACHE=" + strings.TrimSpace(clone.run("go", "env", "GOMODCACHE"))}
	var script string
	for _, b := range blocks {
		script += b.text
	}
	found := clone.run("bash", "-ec", script+"command -v lakegate")
	if !strings.HasPrefix(found, gopath) {
		clone.t.Fatalf("after the README's install, the shell finds %s", found)
	}
	return filepath.Dir(found)
}

const host = runtime.GOOS + "_" + runtime.GOARCH

// release builds a snapshot, in the short form for this machine only, and returns its folder.
func release(clone reader) string {
	t := clone.t
	config, file := readFile(t, clone.folder, ".goreleaser.yaml"), filepath.Join(t.TempDir(), "goreleaser.yaml")
	if !rig.Full() {
		config = regexp.MustCompile(`targets: \[.*\]`).ReplaceAllString(config, "targets: ["+host+"]")
	}
	must(t, os.WriteFile(file, []byte(config), 0o600))
	clone.run("interop/testbed/goreleaser", "release", "--snapshot", "--clean", "--config", file)
	return filepath.Join(clone.folder, "dist")
}

// unpack returns the folder that this machine's archive holds.
func unpack(t *testing.T, dist string) string {
	r := reader{t: t, folder: t.TempDir()}
	r.run("tar", "-xzf", only(t, dist, "lakegate_*_"+host+".tar.gz"))
	folder := only(t, r.folder, "lakegate_*")
	for _, name := range []string{"LICENSE", "lakegate.yaml", "docs/install.md", "systemd/lakegate.service", "completions/lakegate.zsh"} {
		only(t, folder, name)
	}
	return folder
}

// newcomer has an empty folder, the lakegate in bin, and a Python in which pip finds PyIceberg installed.
func newcomer(t *testing.T, bin string) reader {
	python := filepath.Dir(rig.Run(t, "engines/python", "-c", "import sys; print(sys.executable)"))
	return reader{t, t.TempDir(), []string{
		"PATH=" + bin + ":" + python + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "PIP_NO_INDEX=1", "LAKEGATE_SERVER=", "LAKEGATE_TOKEN=",
	}}
}

func testQuickStart(r reader, blocks []block) {
	wantAll(r.t, r.follow(blocks), "figs", "lake.sales.orders", "spark.sql.catalog.lake.uri=http://127.0.0.1:8181")
}

// testMetastore changes only the two values that the README tells its reader to.
func testMetastore(r reader, blocks []block) {
	metastore := rig.Metastore(r.t, rig.Hive3)
	own := strings.NewReplacer("thrift://localhost:9083", metastore.URI, "/srv/warehouse", strings.TrimPrefix(metastore.Warehouse, "file://"))
	for i := range blocks {
		blocks[i].text = own.Replace(blocks[i].text)
	}
	wantAll(r.t, r.follow(blocks), "default", "hive.metastore.uris=thrift://127.0.0.1:9084", "iceberg.rest-catalog.warehouse=hive")
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// only returns the one file in folder that fits the pattern.
func only(t *testing.T, folder, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(folder, pattern))
	if err != nil || len(found) != 1 {
		t.Fatalf("want one %s in %s, got %q, %v", pattern, folder, found, err)
	}
	return found[0]
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
