//go:build interop

package rig

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// FreeAddr is 127.0.0.1:PORT with a port that nothing listens on, and that the rig gives to no other caller.
func FreeAddr(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + strconv.Itoa(freePort(t, nil))
}

// DoorConfig is the configuration of a [Door].
type DoorConfig struct {
	URI      string   // of the metastore
	Location string   // of the catalog; a new folder if empty
	Keys     []string // further keys of the catalog, each a line of YAML: "consistency: 2s"
	Settings []string // further top-level keys, likewise: "cache: {unannounced_ttl: 1s}"
}

// DoorServer is a lakegate that serves one catalog, "hive", through both doors. URL is for REST and the admin API.
type DoorServer struct {
	*Server
	ThriftAddr string // 127.0.0.1:PORT
	ThriftURI  string // thrift://127.0.0.1:PORT
	Location   string // of the catalog
}

// Door starts a lakegate in front of a metastore, with a Thrift listener.
func Door(t testing.TB, config DoorConfig) *DoorServer {
	t.Helper()
	addr, location := FreeAddr(t), config.Location
	if location == "" {
		location = "file://" + t.TempDir()
	}
	keys := append([]string{
		"type: hms", fmt.Sprintf("uri: %q", config.URI), fmt.Sprintf("location: %q", location), "thrift_listen: " + addr,
	}, config.Keys...)
	file := fmt.Sprintf("catalogs:\n  hive:\n    %s\n%s\n", strings.Join(keys, "\n    "), strings.Join(config.Settings, "\n"))
	return &DoorServer{Server: Lakegate(t, file), ThriftAddr: addr, ThriftURI: "thrift://" + addr, Location: location}
}
