package admit_test

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"testing"
	"testing/synctest"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/server/admit"
)

func newBudget(memory int64) *admit.Budget {
	return admit.New(admit.Limits{Requests: 1, Memory: memory, Connections: 1}, slog.New(slog.DiscardHandler))
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

// fill sends requests of 1 MiB until one is refused, and returns those that were not.
func fill(t *testing.T, s *admit.Share) (held []*admit.Meter) {
	for {
		m := s.Meter(endless{})
		if _, err := io.CopyN(io.Discard, m, 1<<20); admit.Refused(err) {
			return held
		} else if err != nil || len(held) > 100 {
			t.Fatalf("got %v after %d requests", err, len(held))
		}
		held = append(held, m)
	}
}

func TestEachStuckCatalogLeavesMemoryForTheNext(t *testing.T) {
	b := newBudget(31 << 20) // 32 requests, less their allowances
	first := b.NewShare("first")
	held := fill(t, first)
	if second, third := fill(t, b.NewShare("second")), fill(t, b.NewShare("third")); len(held) != 16 || len(second) != 8 || len(third) != 4 {
		t.Errorf("they hold %d, %d and %d MiB, want each half of what was free", len(held), len(second), len(third))
	}
	for _, m := range held {
		m.Release()
	}
	if again := fill(t, first); len(again) != 10 {
		t.Errorf("the first holds %d MiB again, want half of 20", len(again))
	}
}

func TestARequestThatCanNeverFitIsNotToldToRetry(t *testing.T) {
	if _, err := io.Copy(io.Discard, newBudget(1<<20).NewShare("a").Meter(endless{})); !errs.Is(err, errs.TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestAdmissionAllocatesNothing(t *testing.T) {
	s := newBudget(1).NewShare("a")
	if n := testing.AllocsPerRun(100, func() {
		if err := s.Enter(); err != nil {
			t.Fatal(err)
		}
		s.Leave()
	}); n > 0 {
		t.Errorf("it allocates %v times", n)
	}
}

// pipes is a listener that has a client waiting for each of its channel's places.
type pipes struct {
	net.Listener
	clients chan net.Conn
}

func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) Accept() (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case p.clients <- client:
		return server, nil
	default:
		return nil, net.ErrClosed
	}
}

func TestConnectionsAreBoundedAndNoneIsHeldForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pipes{clients: make(chan net.Conn, 1000)}
		l := newBudget(1).Limit(p)
		var accepted []net.Conn
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			if over := admit.RefusalOf(conn) != nil; over != (len(accepted) > 0) {
				t.Fatalf("connection %d is over the limit: %v", len(accepted), over)
			}
			accepted = append(accepted, conn)
		}
		if len(accepted) != 1+128 {
			t.Errorf("%d were accepted", len(accepted))
		}
		if _, err := accepted[0].Write([]byte("unread")); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a reply that is never read got %v", err)
		}
		for <-p.clients; len(p.clients) > 0; {
			if _, err := (<-p.clients).Read(nil); !errors.Is(err, io.EOF) {
				t.Fatalf("a connection over the limit got %v", err)
			}
		}

		accepted[0].Close()
		if conn, err := l.Accept(); err != nil || admit.RefusalOf(conn) != nil {
			t.Errorf("the freed place was not given out: %v", err)
		}
	})
}
