//go:build interop

package door

import (
	"crypto/rand"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// patience bounds every wait that has no promised limit.
const patience = 90 * time.Second

// await polls until done reports true, and returns whether it did.
func await(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

type metastore struct {
	*rig.HMS
	version string
}

func startMetastore(t *testing.T, version string, settings ...string) metastore {
	t.Helper()
	return metastore{rig.MetastoreOnPostgres(t, version, settings...), version}
}

func (m metastore) isConditional() bool { return m.version != rig.Hive3 }

// fixture is one test on a metastore.
type fixture struct {
	*testing.T
	metastore metastore
}

func (m metastore) run(t *testing.T, name string, test func(fixture)) {
	t.Run(name, func(t *testing.T) { test(fixture{t, m}) })
}

func (f fixture) run(name string, test func(fixture)) { f.metastore.run(f.T, name, test) }

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// bounded is the key for a cache that does not ask for events before each read.
const bounded = "consistency: 2s"

// gateway is lakegate between two proxies, which show what it is asked and what it asks in turn.
type gateway struct {
	*rig.DoorServer
	front, back *faultproxy.Proxy
	strict      bool
}

func (f fixture) gateway(config rig.DoorConfig) gateway {
	f.Helper()
	back := faultproxy.Start(f.T, f.metastore.Addr, wire.Plain)
	config.URI = back.URI
	if f.metastore.isConditional() {
		config.Keys = append(config.Keys, "conditional_alter: true")
	}
	door := rig.Door(f.T, config)
	return gateway{door, faultproxy.Start(f.T, door.ThriftAddr, wire.Plain), back, !slices.Contains(config.Keys, bounded)}
}

// count returns how many of a proxy's calls have a method that starts with one of the prefixes.
func count(proxy *faultproxy.Proxy, prefixes ...string) (n int) {
	for _, call := range proxy.History() {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(call.Name, prefix) }) {
			n++
		}
	}
	return n
}

// checkCached checks that the gateway answered some reads by itself. Just after a write on Hive 2, a strict
// one need not, since it passes on whichever reads cost less than making sure of its cache.
func (f fixture) checkCached(g gateway) {
	f.Helper()
	reads := []string{"get_database", "get_table", "get_part", "get_all_", "get_function"}
	asked, passed := count(g.front, reads...), count(g.back, reads...)
	f.Logf("of %d reads, the metastore got %d", asked, passed)
	if passed >= asked && (!g.strict || f.metastore.version != rig.Hive2) {
		f.Error("the cache was not in use")
	}
}

// call makes one call, which has to succeed, straight to the metastore, and returns its result.
func (f fixture) call(method string, args ...wire.Value) wire.Value {
	f.Helper()
	return f.callAt(f.metastore.Addr, method, args...)
}

func (f fixture) callAt(addr, method string, args ...wire.Value) wire.Value {
	f.Helper()
	conn, err := net.DialTimeout("tcp", addr, patience)
	f.ok(err)
	defer conn.Close()
	f.ok(conn.SetDeadline(time.Now().Add(patience)))
	_, err = conn.Write(wire.Message{Name: method, Kind: wire.Call, Body: wire.Args(args...)}.Append(nil, wire.Plain))
	f.ok(err)
	reply, err := wire.NewReader(conn, wire.Plain, 16<<20).Read()
	f.ok(err)
	if reply.Kind != wire.Reply || len(reply.Body) > 0 && reply.Body[0].ID != 0 {
		f.Fatalf("%s: %v", method, reply.Body)
	}
	return wire.Get[wire.Value](reply.Body, 0)
}

func unusedName() string { return "db_" + strings.ToLower(rand.Text()[:12]) }

func databaseAt(name, location string) wire.Struct {
	return wire.Args(wire.String(name), wire.String(""), wire.String(location))
}
