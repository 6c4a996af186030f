//go:build interop

// Package kerberos tests lakegate in a secured Hadoop cluster.
package kerberos

import (
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

// TestSecuredCluster runs its parts one after another, on one cluster. A part that stops a server starts it again.
func TestSecuredCluster(t *testing.T) {
	c := newCluster(t)
	t.Run("Metastore", func(t *testing.T) { testMetastoreLogin(t, c) })
	t.Run("Tickets", func(t *testing.T) { testTickets(t, c) })
	t.Run("Impersonation", func(t *testing.T) { testImpersonation(t, c) })
	t.Run("HDFS", func(t *testing.T) { testHDFS(t, c) })
	t.Run("Spark", func(t *testing.T) { testSpark(t, c) })
	t.Run("Door", func(t *testing.T) { testDoor(t, c) })
}

// cluster is a KDC, and the servers that trust it. Each of those starts when a part first asks for it.
type cluster struct {
	t   *testing.T
	kdc *rig.KDCServer

	hive       rig.Principal // hive/localhost, the metastore
	nameNode   rig.Principal // nn/localhost, which the data node shares
	gateway    rig.Principal // lakegate/localhost, a proxy user of the metastore
	alice, bob rig.Principal

	hms *rig.HMS
	dfs *rig.HDFSServer
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	kdc := rig.KDC(t)
	return &cluster{
		t: t, kdc: kdc, nameNode: kdc.Add(t, "nn/localhost", 0),
		hive: kdc.Add(t, "hive/localhost", 0), gateway: kdc.Add(t, "lakegate/localhost", 0),
		alice: kdc.Add(t, "alice", 0), bob: kdc.Add(t, "bob", 0),
	}
}

// hdfs seals every call and all data.
func (c *cluster) hdfs() *rig.HDFSServer {
	if c.dfs == nil {
		c.dfs = rig.HDFS(c.t, c.hdfsSettings()...)
	}
	return c.dfs
}

// hdfsSettings let the metastore act for its callers, and everyone write in each other's folders.
// A listing comes in pieces that are small enough for a test to need several.
func (c *cluster) hdfsSettings() []string {
	return append(rig.HDFSKerberosSettings(c.nameNode, rig.Privacy, "hive"), "fs.permissions.umask-mode=000", "dfs.ls.limit=2", "dfs.replication=1")
}

// metastore is a Hive 3 that seals every message.
func (c *cluster) metastore() *rig.HMS {
	if c.hms == nil {
		c.hms = rig.Metastore(c.t, rig.Hive3, append(c.hdfsSettings(), rig.KerberosSettings(c.hive, rig.Privacy, "lakegate")...)...)
	}
	return c.hms
}

// metastoreURI names the metastore by the host in its principal.
func (c *cluster) metastoreURI() string { return byName(c.metastore().URI) }

func byName(uri string) string { return strings.Replace(uri, "127.0.0.1", "localhost", 1) }

// awaitStatus asks until the status is the one wanted, and returns that reply.
func awaitStatus(t *testing.T, caller rig.Caller, route string, want int) string {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		status, reply, err := caller.Try(t.Context(), route, "")
		succeed(t, err)
		if status == want {
			return reply
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: still %d %s, want %d", route, status, reply, want)
		}
	}
}
