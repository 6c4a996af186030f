//go:build interop

// Package reload sends real signals to a lakegate in front of a real metastore.
package reload

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

const patience = 90 * time.Second

// gateway serves a metastore through a fault proxy, on both doors. It has a database of its own, with an Iceberg table t.
type gateway struct {
	*testing.T
	server         *rig.Server
	metastore      *rig.HMS
	back           *faultproxy.Proxy
	door, file, db string
	location       string
}

func newGateway(t *testing.T, metastore *rig.HMS, db string, lines ...string) *gateway {
	g := &gateway{
		T: t, metastore: metastore, back: faultproxy.Start(t, metastore.Addr, wire.Plain),
		door: rig.FreeAddr(t), file: filepath.Join(t.TempDir(), "lakegate.yaml"), db: db, location: t.TempDir(),
	}
	g.write(lines)
	g.server = rig.Lakegate(t, "", "--config", g.file)
	g.ok(g.post("", fmt.Sprintf(`{"namespace": [%q]}`, db)))
	g.ok(g.post("/"+db+"/tables", `{"name": "t", "schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]}}`))
	return g
}

// write saves the file. Lines that are indented by four spaces are keys of the catalog.
func (g *gateway) write(lines []string) {
	g.Helper()
	g.ok(os.WriteFile(g.file, fmt.Appendf(nil, "catalogs:\n  hive:\n    type: hms\n    uri: %s\n    location: %s\n    thrift_listen: %s\n%s\n",
		g.back.URI, g.location, g.door, strings.Join(lines, "\n")), 0o600))
}

// hangUp saves the file, sends SIGHUP, and waits until the log has one more line that says outcome.
func (g *gateway) hangUp(outcome string, lines ...string) {
	g.Helper()
	before := strings.Count(g.server.Log(), outcome)
	g.write(lines)
	g.server.HangUp()
	rig.Await(g.T, outcome, func() bool { return strings.Count(g.server.Log(), outcome) > before })
}

func (g *gateway) reload(lines ...string) {
	g.Helper()
	g.hangUp("result=applied", lines...)
}

func (g *gateway) ok(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

// post makes a write under the catalog's namespaces.
func (g *gateway) post(path, body string) error {
	return wantOK(http.Post(g.server.URL+"/v1/hive/namespaces"+path, "application/json", strings.NewReader(body)))
}

func wantOK(resp *http.Response, err error) error {
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if text, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", resp.Status, text)
	}
	return nil
}

func (g *gateway) commit(value int) error {
	return g.post("/"+g.db+"/tables/t", fmt.Sprintf(`{"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "%d"}}]}`, value))
}

// stall starts a write, and returns once its call of method is held on the way to the metastore.
// finish lets it go, and waits for its answer.
func (g *gateway) stall(method string, write func() error) (finish func()) {
	g.Helper()
	fault := g.back.Inject(faultproxy.Rule{Method: method, Action: faultproxy.Stall})
	answered := make(chan error, 1)
	go func() { answered <- write() }()
	select {
	case <-fault.Firing():
	case err := <-answered:
		g.Fatalf("the write ended without %s: %v", method, err)
	}
	return func() {
		g.Helper()
		fault.Deliver()
		g.ok(<-answered)
	}
}

func (g *gateway) locks() int {
	g.Helper()
	return len(wire.Get[wire.List](g.dial(g.metastore.Addr).must("show_locks", wire.Args(wire.String(g.db))), 1).Items)
}

// client is one connection, which is never made again.
type client struct {
	*gateway
	conn    net.Conn
	replies *wire.Reader
}

func (g *gateway) dial(address string) client {
	g.Helper()
	conn, err := net.DialTimeout("tcp", address, patience)
	g.ok(err)
	g.Cleanup(func() { conn.Close() })
	return client{g, conn, wire.NewReader(conn, wire.Plain, 16<<20)}
}

func (c client) call(method string, args ...wire.Value) (wire.Value, error) {
	_ = c.conn.SetDeadline(time.Now().Add(patience))
	if _, err := c.conn.Write(wire.Message{Name: method, Kind: wire.Call, Body: wire.Args(args...)}.Append(nil, wire.Plain)); err != nil {
		return nil, err
	}
	reply, err := c.replies.Read()
	if err == nil && (reply.Kind != wire.Reply || len(reply.Body) > 0 && reply.Body[0].ID != 0) {
		err = fmt.Errorf("%s: %v", method, reply.Body)
	}
	return wire.Get[wire.Value](reply.Body, 0), err
}

// must returns the result of a call, if that is a struct.
func (c client) must(method string, args ...wire.Value) wire.Struct {
	c.Helper()
	result, err := c.call(method, args...)
	c.ok(err)
	s, _ := result.(wire.Struct)
	return s
}

// lock takes Hive's lock on a table, as Java's HiveCatalog does, and returns the argument of its unlock.
func (c client) lock(table string) wire.Struct {
	c.Helper()
	const exclusive, tableLevel, noTransaction, acquired = wire.I32(3), wire.I32(2), wire.I32(5), wire.I32(1)
	component := wire.Args(exclusive, tableLevel, wire.String(c.db), wire.String(table)).With(6, noTransaction)
	reply := c.must("lock", wire.Args(wire.StructList(component)).With(3, wire.String("alice")).With(4, wire.String("host")))
	if wire.Get[wire.I32](reply, 2) != acquired {
		c.Fatalf("the lock was not granted: %v", reply)
	}
	return wire.Args(wire.Get[wire.I64](reply, 1))
}

// rewrite returns a write that alters a table to what it is now.
func (c client) rewrite(table string) func() error {
	c.Helper()
	current := c.must("get_table", wire.String(c.db), wire.String(table))
	return func() error {
		_, err := c.call("alter_table", wire.String(c.db), wire.String(table), current)
		return err
	}
}
