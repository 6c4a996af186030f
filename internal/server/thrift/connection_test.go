package thrift_test

import (
	"context"
	"crypto/tls"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/auth/principal"
	"github.com/lakegate/lakegate/internal/hive/sasl"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/server/thrift"
)

func TestALoginIsHeldToEachNewConfiguration(t *testing.T) {
	otherUser, err := principal.ParseRules("RULE:[1:$1]s/alice/bob/")
	if err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*thrift.Server){
		"alice":               func(*thrift.Server) {},
		"no longer serves":    func(s *thrift.Server) { s.Catalog = "other" },
		"thrift_tls":          func(s *thrift.Server) { s.TLS = &tls.Config{} },
		"turned on or off":    func(s *thrift.Server) { s.Logins = nil },
		"pass for a client":   func(s *thrift.Server) { s.Logins.Tokens.Users.Reserved = func(string) bool { return true } },
		"is now the user bob": func(s *thrift.Server) { s.Logins.Tokens.Users.Rules = otherUser },
		"protection":          func(s *thrift.Server) { s.Logins.Protection = sasl.Auth },
		"limit of 8 bytes":    func(s *thrift.Server) { s.MaxMessageSize = 8 },
	} {
		synctest.Test(t, func(t *testing.T) {
			d := newLoginDoor(t)
			conn := d.logIn(&claim{"alice@HOME"})
			d.ask(conn, "who", "")

			next := *d.server.Load()
			next.Logins = new(*next.Logins)
			next.Logins.Tokens = new(*next.Logins.Tokens)
			change(&next)
			d.server.Store(&next)
			if reply := d.ask(conn, "who", ""); reply.Text(0) != want && (want == "alice" || !strings.Contains(reply.Text(1), want)) {
				t.Errorf("got %v, want %q", reply, want)
			}
		})
	}
}

// pipeDoor is a door with no logins, on pipes.
type pipeDoor struct {
	*loginDoor
	echo
	stop    func()
	stopped chan error
}

func newPipeDoor(t *testing.T, limits admit.Limits) *pipeDoor {
	ctx, stop := context.WithCancel(t.Context())
	d := &pipeDoor{&loginDoor{T: t, arrivals: make(chan net.Conn)}, echo{make(chan struct{}), make(chan struct{})}, stop, make(chan error, 1)}
	budget := admit.New(limits, quiet)
	door := doorOf(&thrift.Server{
		Open: func(string) thrift.Session { return d.echo }, Share: budget.NewShare("catalog hive"), MaxMessageSize: 1 << 30, Log: quiet,
	})
	door.Budget = budget
	go func() { d.stopped <- door.Serve(ctx, d) }()
	return d
}

// begin sends a call, or its first size bytes, without waiting for them to be read.
func (d *pipeDoor) begin(conn net.Conn, method, argument string, size int) *wire.Reader {
	raw := wire.Message{Name: method, Kind: wire.Call, Body: wire.Args(wire.String(argument))}.Append(nil, wire.Plain)
	go func() { _, _ = conn.Write(raw[:min(size, len(raw))]) }()
	synctest.Wait()
	return wire.NewReader(conn, wire.Plain, 1<<30)
}

const whole = 1 << 30

func (d *pipeDoor) wantRefusal(r *wire.Reader, limit string) {
	d.Helper()
	m, err := r.Read()
	if text := m.Body.Text(1) + wire.Get[wire.Struct](m.Body, 1).Text(1); err != nil || !strings.Contains(text, limit) {
		d.Errorf("got %.200v and %v, want a refusal that names %s", m, err, limit)
	}
}

func TestAnOverloadedDoorRefusesCallsButNotUnlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newPipeDoor(t, admit.Limits{Requests: 1, Memory: 1 << 20, Connections: 2})
		busy, second := d.begin(d.dial(), "hold", "hold", whole), d.dial()
		<-d.held
		d.wantRefusal(d.begin(second, "get_all_databases", "", whole), "limits.requests")
		wantReply(t, d.begin(second, "unlock", "unlock", whole), "unlock", 0)
		d.wantRefusal(d.begin(d.dial(), "third", "", whole), "limits.connections")

		close(d.letGo)
		wantReply(t, busy, "hold", 0)
		synctest.Wait()
		wantReply(t, d.begin(second, "again", "again", whole), "again", 0)
	})
}

func TestASlowSenderHoldsItsBytesForAWhileOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newPipeDoor(t, admit.Limits{Requests: 10, Memory: 1 << 20, Connections: 10})
		large := strings.Repeat("x", 400<<10)
		slow := d.begin(d.dial(), "slow", large, 399<<10)
		d.wantRefusal(d.begin(d.dial(), "large", large, whole), "limits.request_memory")
		wantReply(t, d.begin(d.dial(), "small", "small", whole), "small", 0)

		wantClosed(t, slow)
		synctest.Wait()
		for conn, i := d.dial(), 0; i < 2; i++ { // the second shows that the first gave its bytes back
			if reply := d.ask(conn, "large", large); reply.Text(1) != large {
				t.Errorf("got %.200v", reply)
			}
		}
	})
}

func TestStoppingLetsAClientUnlock(t *testing.T) {
	for _, unlocks := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			d := newPipeDoor(t, roomy)
			first, pooled, late := d.dial(), d.dial(), d.dial()
			d.ask(first, "lock", "")
			d.stop()
			synctest.Wait()

			began := time.Now()
			wantClosed(t, d.begin(late, "lock", "", whole))
			d.ask(first, "alter_table", "")
			if unlocks {
				d.ask(pooled, "unlock", "")
			}
			d.check(<-d.stopped)
			if waited := time.Since(began); (waited == 0) != unlocks || waited > 5*time.Second {
				t.Errorf("unlocks is %v, and it waited %v", unlocks, waited)
			}
		})
	}
}
