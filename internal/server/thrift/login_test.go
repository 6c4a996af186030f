package thrift_test

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/audit"
	"github.com/lakegate/lakegate/internal/auth/delegation"
	"github.com/lakegate/lakegate/internal/auth/principal"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/sasl"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/thrift"
	"github.com/lakegate/lakegate/internal/state"
)

// claim is both sides of a Kerberos in which a client's word is its proof.
type claim struct{ principal string }

func (*claim) Name() string        { return "GSSAPI" }
func (*claim) Layer() sasl.Layer   { return nil }
func (c *claim) Principal() string { return c.principal }

func (c *claim) Step(in []byte) ([]byte, bool, error) {
	c.principal += string(in)
	return []byte(c.principal), true, nil
}

// whoAmI replies with the caller that grants would see.
type whoAmI struct{}

func (whoAmI) Answer(ctx context.Context, _ string, _ wire.Struct) (wire.Kind, wire.Encoded, bool) {
	return wire.Reply, wire.Encode(wire.Struct{{ID: 0, Value: wire.String(auth.RequestOf(ctx).Caller.Name)}}), true
}

// loginDoor is a door with logins, and the listener of its pipes.
type loginDoor struct {
	*testing.T
	arrivals  chan net.Conn
	auditPath string
	server    atomic.Pointer[thrift.Server]
}

func (d *loginDoor) Accept() (net.Conn, error) {
	if socket, open := <-d.arrivals; open {
		return socket, nil
	}
	return nil, net.ErrClosed
}

func (*loginDoor) Addr() net.Addr { return &net.TCPAddr{} }

func (d *loginDoor) Close() error {
	close(d.arrivals)
	return nil
}

func (d *loginDoor) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func newLoginDoor(t *testing.T) *loginDoor {
	d := &loginDoor{T: t, arrivals: make(chan net.Conn), auditPath: filepath.Join(t.TempDir(), "audit")}
	db, err := state.Open(t.Context(), t.TempDir())
	d.check(err)
	log, err := audit.Open(d.auditPath, quiet)
	d.check(err)
	server := thrift.Server{MaxMessageSize: 1 << 20, Log: quiet, Logins: &thrift.Logins{
		Ticket: func() thrift.TicketMechanism { return &claim{} },
		Tokens: &delegation.Authority{
			DB: db, Catalog: "hive", SecretKey: credential.NewSecret("key"), RenewInterval: time.Hour, MaxLifetime: time.Hour,
			Users: principal.Users{Rules: []principal.Rule{{}}, DefaultRealm: "HOME", Reserved: func(string) bool { return false }},
		},
		Protection: sasl.AuthConf, Audit: log,
		Open: func(string, string) thrift.Session { return whoAmI{} },
	}}
	stopped := make(chan error)
	server.Resume = func(s thrift.Session) thrift.Session { return s }
	d.server.Store(&server)
	door := doorOf(&server)
	door.Use = func() (*thrift.Server, func()) { return d.server.Load(), func() {} }
	go func() { stopped <- door.Serve(t.Context(), d) }()
	t.Cleanup(func() {
		d.check(<-stopped)
		d.check(db.Close())
		d.check(log.Close())
	})
	return d
}

func (d *loginDoor) dial() net.Conn {
	ours, theirs := net.Pipe()
	d.arrivals <- theirs
	return ours
}

func (d *loginDoor) logIn(m sasl.Mechanism) net.Conn {
	d.Helper()
	conn, err := sasl.Client(d.Context(), d.dial(), m, 1<<20)
	d.check(err)
	return conn
}

func (d *loginDoor) wantRefused(m sasl.Mechanism, reason string) {
	d.Helper()
	if _, err := sasl.Client(d.Context(), d.dial(), m, 1<<20); err == nil || !strings.Contains(err.Error(), reason) {
		d.Errorf("got %v, want %q", err, reason)
	}
}

func (d *loginDoor) ask(conn net.Conn, method, argument string) wire.Struct {
	d.Helper()
	_, err := conn.Write(wire.Message{Name: method, Kind: wire.Call, Body: wire.Args(wire.String(argument))}.Append(nil, wire.Plain))
	d.check(err)
	reply, err := wire.NewReader(conn, wire.Plain, 1<<20).Read()
	d.check(err)
	return reply.Body
}

func TestATokenStandsForItsOwnerUntilItIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newLoginDoor(t)
		d.wantRefused(&claim{"alice@AWAY"}, "no rule")
		text := d.ask(d.logIn(&claim{"alice@HOME"}), "get_delegation_token", "alice").Text(0)
		token, err := hive.ParseToken(text)
		d.check(err)
		name, password := token.Login()
		d.wantRefused(sasl.DigestClient(name, "guess"), "password is wrong")
		d.wantRefused(sasl.DigestClient("?", password), "not a delegation token's")

		job := d.logIn(sasl.DigestClient(name, password))
		time.Sleep(time.Hour / 2) // far past the time for a login
		if got := d.ask(job, "get_table", "").Text(0); got != "alice" {
			t.Errorf("the caller is %q", got)
		}
		for method, want := range map[string]string{
			"get_delegation_token": "only after a login by Kerberos", "renew_delegation_token": "malformed", "cancel_delegation_token": "malformed",
		} {
			if got := wire.Get[wire.Struct](d.ask(job, method, "alice"), 1).Text(1); !strings.Contains(got, want) {
				t.Errorf("%s: got %q, want %q", method, got, want)
			}
		}
		d.ask(job, "cancel_delegation_token", text)
		d.wantRefused(sasl.DigestClient(name, password), "cancelled")

		synctest.Wait()
		content, err := os.ReadFile(d.auditPath)
		d.check(err)
		log := string(content)
		for part, want := range map[string]int{
			`"authenticate","object":"hive","outcome":"denied"`: 4, `"caller":"alice"`: 5, `["owner:alice"],"outcome":"applied"`: 2, text: 0, password: 0,
		} {
			if got := strings.Count(log, part); got != want {
				t.Errorf("%s is there %d times, want %d:\n%s", part, got, want, log)
			}
		}
	})
}

func TestAClientWithoutSASLIsToldWhatToSet(t *testing.T) {
	d := newLoginDoor(t)
	socket := d.dial()
	for _, method := range []string{"set_ugi", "get_table"} {
		if got := d.ask(socket, method, "root").Text(1); !strings.Contains(got, "hive.metastore.sasl.enabled=true") {
			t.Errorf("%s got %q", method, got)
		}
	}
}

func TestALoginThatStallsIsEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newLoginDoor(t)
		for _, sent := range []string{"", "\x01\x00\x00", "\x80\x01"} {
			socket, start := d.dial(), time.Now()
			_, err := io.WriteString(socket, sent)
			d.check(err)
			if _, err := io.ReadAll(socket); err != nil || time.Since(start) != 30*time.Second {
				t.Errorf("after %q: ended in %v with %v", sent, time.Since(start), err)
			}
		}
	})
}

func TestAProtectedFrameThatStallsIsEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newLoginDoor(t)
		token, err := hive.ParseToken(d.ask(d.logIn(&claim{"alice@HOME"}), "get_delegation_token", "alice").Text(0))
		d.check(err)
		socket := d.dial()
		_, err = sasl.Client(t.Context(), socket, sasl.DigestClient(token.Login()), 1<<20)
		d.check(err)
		_, err = io.WriteString(socket, "\x00\x01\x00\x00the start of a frame")
		d.check(err)
		start := time.Now()
		d.check(socket.SetReadDeadline(start.Add(time.Hour)))
		if _, err := io.ReadAll(socket); err != nil || time.Since(start) != 2*time.Minute {
			t.Errorf("ended in %v with %v", time.Since(start), err)
		}
	})
}
