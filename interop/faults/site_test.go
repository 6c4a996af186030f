//go:build interop

package faults

import (
	"crypto/rand"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// Settings of a gateway.
const (
	brisk   = "commit: {lease: 4s, settle_timeout: 4s}"  // for a request that is to run out of time
	patient = "commit: {lease: 4s, settle_timeout: 30s}" // for one that must not, however busy the machine
	dormant = "commit: {lease: 24h}"                     // for no work in the background
)

// site is a source, with a gateway that goes straight to it.
type site struct {
	addr        string // of the source
	state       string // the URL of the PostgreSQL database, if that is the source
	conditional bool   // whether the source can swap a pointer on a condition
	location    string
	direct      gateway
	studio      *studio
}

func onMetastore(t *testing.T, version string) *site {
	server := rig.MetastoreOnPostgres(t, version, "hive.metastore.transactional.event.listeners=") // Events would only cost time.
	s := &site{addr: server.Addr, conditional: version == rig.Hive2, location: "file://" + t.TempDir()}
	s.direct = s.serve(t, s.addr, patient)
	s.studio = newStudio(t, s)
	return s
}

func onPostgres(t *testing.T, server *rig.PostgresServer) *site {
	open := func(settings string) *site {
		s := &site{addr: server.Addr, state: server.NewDatabase(t), conditional: true, location: "file://" + t.TempDir()}
		s.direct = s.serve(t, s.addr, settings)
		return s
	}
	s := open(patient)
	s.studio = newStudio(t, open(dormant)) // apart, since PostgreSQL makes concurrent transactions repeat
	return s
}

func (s *site) isMetastore() bool { return s.state == "" }

// serve starts a gateway that finds the source at addr. The settings are lines of its configuration.
func (s *site) serve(t *testing.T, addr, settings string) gateway {
	t.Helper()
	// With no event feed, every message to a metastore belongs to the write under test.
	config := fmt.Sprintf("catalogs: {lake: {type: hms, uri: 'thrift://%s', consistency: off, conditional_alter: %t, location: %q}}",
		addr, s.conditional, s.location)
	if !s.isMetastore() {
		config = fmt.Sprintf("catalogs: {lake: {type: native, location: %q}}\nstate: %q",
			s.location, strings.Replace(s.state, s.addr, addr, 1))
	}
	return gateway{rig.Lakegate(t, config+"\n"+settings)}
}

// trial is one test on a site, with a namespace of its own.
type trial struct {
	*testing.T
	*site
	ns string
}

func newTrial(t *testing.T, s *site) *trial {
	return &trial{T: t, site: s, ns: "ns_" + strings.ToLower(rand.Text()[:12])}
}

// runAll runs trials side by side. They mostly wait, and T.Parallel would admit only one for each core.
func runAll(t *testing.T, s *site, tests map[string]func(*trial)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(newTrial(t, s)) }) })
	}
	running.Wait()
}

// proxied starts a gateway, and the proxy through which it reaches the source.
func (tr *trial) proxied(settings string) (gateway, *faultproxy.Proxy) {
	tr.Helper()
	var proxy *faultproxy.Proxy
	if tr.isMetastore() {
		proxy = faultproxy.Start(tr.T, tr.addr, wire.Plain)
	} else {
		proxy = faultproxy.StartPostgres(tr.T, tr.addr)
	}
	return tr.serve(tr.T, proxy.Addr, settings), proxy
}

// must sends a request that has to succeed.
func (tr *trial) must(g gateway, r request) answer {
	tr.Helper()
	a := g.send(r)
	if !a.ok() {
		tr.Fatalf("%s %s: %v", r.method, r.path, a)
	}
	return a
}

// do makes writes that have to succeed, through the direct gateway.
func (tr *trial) do(writes ...write) {
	tr.Helper()
	for _, w := range writes {
		tr.must(tr.direct, w.request(tr))
	}
}

// locks counts the locks that are held or awaited in the trial's namespace.
func (tr *trial) locks() int {
	tr.Helper()
	if !tr.isMetastore() {
		return 0
	}
	conn, err := net.DialTimeout("tcp", tr.addr, patience)
	if err != nil {
		tr.Fatal(err)
	}
	defer conn.Close()
	call := wire.Message{Name: "show_locks", Kind: wire.Call, Body: wire.Args(wire.Args(wire.String(tr.ns)))}
	if _, err := conn.Write(call.Append(nil, wire.Plain)); err != nil {
		tr.Fatal(err)
	}
	reply, err := wire.NewReader(conn, wire.Plain, 1<<20).Read()
	result, ok := wire.Lookup[wire.Struct](reply.Body, 0)
	if !ok {
		tr.Fatalf("show_locks: got %v, %v", reply, err)
	}
	return len(wire.Get[wire.List](result, 1).Items)
}

// awaitUnlocked returns when it first saw no lock.
func (tr *trial) awaitUnlocked() time.Time {
	tr.Helper()
	if !await(func() bool { return tr.locks() == 0 }) {
		tr.Fatal("a Hive lock is left")
	}
	return time.Now()
}
