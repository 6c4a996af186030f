//go:build interop

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// The versions of Hive Metastore that [Metastore] can start.
const (
	Hive2 = "2.3.10"
	Hive3 = "3.1.3"
	Hive4 = "4.2.0"
)

// HMS is a running Hive Metastore.
type HMS struct {
	*Server
	URI       string // thrift://127.0.0.1:PORT
	Warehouse string // file:///..., where it puts a database that names no location
}

// Metastore starts a Hive Metastore on an empty database. Settings are key=value; see testbed/hms/README.md.
func Metastore(t testing.TB, version string, settings ...string) *HMS {
	t.Helper()
	s := newServer(t, "metastore "+version)
	s.argv = append([]string{launcherPath(t, "hms/run"), version, s.Dir, s.port}, settings...)
	s.Start()
	return &HMS{Server: s, URI: "thrift://" + s.Addr, Warehouse: "file://" + s.Dir + "/warehouse"}
}

// Reference starts Apache Iceberg's REST server on its JDBC catalog, with files under Dir/warehouse.
// It uses no prefix. Properties are the catalog's, as key=value.
func Reference(t testing.TB, properties ...string) *Server {
	t.Helper()
	s := newServer(t, "the reference server")
	s.argv = append([]string{launcherPath(t, "iceberg/reference"), s.Dir, s.port}, properties...)
	s.ready = s.answers("/v1/config")
	s.Start()
	return s
}

// HiveReference is [Reference] on Java's HiveCatalog, over the metastore at uri.
func HiveReference(t testing.TB, uri string, properties ...string) *Server {
	t.Helper()
	return Reference(t, append([]string{"type=hive", "uri=" + uri, "clients=16"}, properties...)...)
}

// Lakegate runs "lakegate serve" with Dir as its data folder, any further flags, and config as its
// configuration file unless that is empty.
func Lakegate(t testing.TB, config string, flags ...string) *Server {
	t.Helper()
	s := newServer(t, "lakegate")
	s.argv = append([]string{Binary(t), "serve", "--data", s.Dir, "--listen", s.Addr}, flags...)
	if config != "" {
		file := filepath.Join(t.TempDir(), "lakegate.yaml")
		writeFile(t, file, config)
		s.argv = append(s.argv, "--config", file)
	}
	s.ready = s.answers("/healthz")
	s.Start()
	return s
}

// Binary is the path of the lakegate command, built from this checkout on first use.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("build lakegate: %v", err)
	}
	return path
}

// build puts the command beside the test binary, in a folder that "go test" removes.
var build = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), "lakegate")
	out, err := exec.Command("go", "build", "-o", path, "github.com/lakegate/lakegate/cmd/lakegate").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})
