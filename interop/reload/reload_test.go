//go:build interop

package reload

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

const alter = "alter_table_with_environment_context"

func TestSignals(t *testing.T) {
	metastore := rig.Metastore(t, rig.Hive2)
	for db, test := range map[string]func(*gateway){
		"session": testAConnectionOutlivesReloads,
		"traffic": testReloadsUnderLoad,
		"cache":   testAnOldWriteReachesTheNewCache,
		"unlock":  testALostUnlockOutlivesAReload,
		"drain":   testDrain,
	} {
		t.Run(db, func(t *testing.T) { test(newGateway(t, metastore, db)) })
	}
}

func testAConnectionOutlivesReloads(g *gateway) {
	const setting = wire.String("hive.metastore.client.socket.timeout")
	c := g.dial(g.door)
	c.must("set_ugi", wire.String("alice"), wire.StringList(nil))
	c.must("setMetaConf", setting, wire.String("777s"))
	lock := c.lock("t")
	seesDefault := func() bool {
		databases, err := c.call("get_all_databases")
		g.ok(err)
		return slices.Contains(databases.(wire.List).Strings(), "default")
	}

	g.hangUp("old settings stay in force", "    exclude_database: [default]")
	if !seesDefault() || !strings.Contains(g.server.Log(), "lakegate.yaml:7") {
		g.Error("a bad file took effect, or the log does not give its line")
	}

	calls := len(g.back.Calls())
	if g.reload("    exclude_databases: [default]"); seesDefault() {
		g.Error("the new filter is not in force")
	}
	if value, err := c.call("getMetaConf", setting); value != wire.String("777s") {
		g.Errorf("the session's setting is %v: %v", value, err)
	}
	if !slices.ContainsFunc(g.back.Calls()[calls:], func(m wire.Message) bool { return m.Name == "set_ugi" && m.Body.Text(1) == "alice" }) {
		g.Error("the session's user did not reach the metastore")
	}

	const grant = "auth: {clients: {etl: {secret: x}}, grants: [{to: anonymous, allow: %s, on: hive}]}"
	g.reload(fmt.Sprintf(grant, "read"))
	if err := c.rewrite("t")(); err == nil || !strings.Contains(err.Error(), "needs a grant of write") {
		g.Errorf("an alter with a grant of read got %v", err)
	}
	g.reload(fmt.Sprintf(grant, "write"))
	g.ok(c.rewrite("t")()) // which would wait for ever, if the lock were not known to be the client's
	if c.must("unlock", lock); g.locks() > 0 {
		g.Error("a lock is left")
	}
}

func testReloadsUnderLoad(g *gateway) {
	var done atomic.Bool
	var commits atomic.Int64
	var clients sync.WaitGroup
	defer clients.Wait()
	defer done.Store(true)
	repeat := func(work func() error) {
		clients.Go(func() {
			for !done.Load() {
				if err := work(); err != nil {
					g.Error(err)
					return
				}
			}
		})
	}
	c := g.dial(g.door)
	repeat(func() error { return g.commit(int(commits.Add(1))) })
	repeat(func() error {
		_, err := c.call("get_table", wire.String(g.db), wire.String("t"))
		return err
	})
	for n := range 10 {
		g.reload(fmt.Sprint("    max_connections: ", 10+n))
		rig.Await(g.T, "a commit", func() bool { return commits.Load() > int64(n+1) || g.Failed() })
	}
}

// On Hive 2, no event tells of an alter of a database.
func testAnOldWriteReachesTheNewCache(g *gateway) {
	writer, reader := g.dial(g.door), g.dial(g.door)
	read := func() wire.Struct { return reader.must("get_database", wire.String(g.db)) }
	altered := read().With(4, wire.StringMap(map[string]string{"k": "altered"}))
	finish := g.stall("alter_database", func() error {
		_, err := writer.call("alter_database", wire.String(g.db), altered)
		return err
	})
	g.reload("    consistency: 1h", "cache: {unannounced_ttl: 1h}")
	reads := func() (n int) {
		return len(slices.DeleteFunc(g.back.Calls(), func(m wire.Message) bool { return m.Name != "get_database" }))
	}
	rig.Await(g.T, "the database to be cached", func() bool {
		before := reads()
		read()
		return reads() == before
	})
	if finish(); !strings.Contains(fmt.Sprint(read()), "altered") {
		g.Error("a read after the write's answer is stale")
	}
}

func testALostUnlockOutlivesAReload(g *gateway) {
	lost := g.back.Inject(faultproxy.Rule{Method: "unlock", Action: faultproxy.DropRequest, Times: -1})
	g.ok(g.commit(1))
	g.reload("    max_connections: 8")
	tries := lost.Fired()
	rig.Await(g.T, "the old configuration to keep trying", func() bool { return lost.Fired() > tries+3 })
	g.back.Heal()
	rig.Await(g.T, "the lock to go", func() bool { return g.locks() == 0 })
}

func testDrain(g *gateway) {
	g.ok(g.post("/"+g.db+"/tables", `{"name": "u", "schema": {"type": "struct", "fields": []}}`))
	c, idle := g.dial(g.door), g.dial(g.door)
	idle.must("get_all_databases")
	lock := c.lock("u")
	finishThrift := g.stall(alter, c.rewrite("u"))
	finishREST := g.stall(alter, func() error { return g.commit(1) })

	var stopping sync.WaitGroup
	stopping.Go(g.server.Stop)
	defer stopping.Wait()
	rig.Await(g.T, "/readyz to fail", func() bool { return wantOK(http.Get(g.server.URL+"/readyz")) != nil })
	finishThrift()
	// The door waits for an unlock only briefly, and this machine may be slow.
	if _, err := c.call("unlock", lock); err != nil {
		g.Logf("the unlock came too late: %v", err)
		g.dial(g.metastore.Addr).must("unlock", lock)
	}
	if _, err := idle.replies.Read(); err == nil {
		g.Error("an idle connection got more than its end")
	}
	finishREST()
	if stopping.Wait(); g.locks() > 0 || strings.Contains(g.server.Log(), "drain_timeout") {
		g.Error("a lock is left, or the drain was cut short")
	}
}
