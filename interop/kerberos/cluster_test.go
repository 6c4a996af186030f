//go:build interop

// Package kerberos tests lakegate in a secured Hadoop cluster.
package kerberos

import (
	"strings"
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

// TestSecuredCluster runs its parts one after another, on one cluster. A part that stops a server starts it again.
func TestSecuredCluster(t *testing.T) {
	c := newCluster(t)
	t.Run("Door", func(t *testing.T) { testDoor(t, c) })
}

// cluster is a KDC, and the servers that trust it. Each of those starts when a part first asks for it.
type cluster struct {
	t   *testing.T
	kdc *rig.KDCServer

	hive       rig.Principal // hive/localhost, the metastore
	gateway    rig.Principal // lakegate/localhost, a proxy user of the metastore
	alice, bob rig.Principal

	hms *rig.HMS
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	kdc := rig.KDC(t)
	return &cluster{
		t: t, kdc: kdc,
		hive: kdc.Add(t, "hive/localhost", 0), gateway: kdc.Add(t, "lakegate/localhost", 0),
		alice: kdc.Add(t, "alice", 0), bob: kdc.Add(t, "bob", 0),
	}
}

// metastore is a Hive 3 that seals every message.
func (c *cluster) metastore() *rig.HMS {
	if c.hms == nil {
		c.hms = rig.Metastore(c.t, rig.Hive3, rig.KerberosSettings(c.hive, rig.Privacy, "lakegate")...)
	}
	return c.hms
}

// metastoreURI names the metastore by the host in its principal.
func (c *cluster) metastoreURI() string { return byName(c.metastore().URI) }

func byName(uri string) string { return strings.Replace(uri, "127.0.0.1", "localhost", 1) }
