package hive_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// fake is a server on in-memory pipes, for faults that depend on time. It
// answers UNKNOWN_METHOD to whatever it has no handler for.
type fake struct {
	mu       sync.Mutex
	handlers map[string]handler
	down     bool // refuses connections
	stuck    bool // accepts them, and answers nothing
	calls    []string
	dials    int
	sockets  []net.Conn
}

// handler returns the body of a reply, or else errHangUp or errSilence.
type handler func(args wire.Struct) (wire.Struct, error)

var errHangUp, errSilence = errors.New("hang up"), errors.New("silence")

func returns(v wire.Value) handler {
	return func(wire.Struct) (wire.Struct, error) { return wire.Struct{{ID: 0, Value: v}}, nil }
}

func throws(slot int16, message string) handler {
	return func(wire.Struct) (wire.Struct, error) {
		return wire.Struct{{ID: slot, Value: wire.Args(wire.String(message))}}, nil
	}
}

func fails(how error) handler { return func(wire.Struct) (wire.Struct, error) { return nil, how } }

var succeeds = fails(nil)

// firstThen handles one call with first, and the others with rest.
func firstThen(first, rest handler) handler {
	return func(args wire.Struct) (wire.Struct, error) {
		h := first
		first = rest
		return h(args)
	}
}

func newFake() *fake {
	return &fake{handlers: map[string]handler{
		"getStatus":         returns(wire.I32(2)),
		"get_all_databases": returns(wire.StringList([]string{"db"})),
		"drop_table":        succeeds,
	}}
}

func (f *fake) change(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) on(method string, h handler) { f.change(func() { f.handlers[method] = h }) }

func (f *fake) count(method string) (n int) {
	f.change(func() {
		n = len(slices.DeleteFunc(slices.Clone(f.calls), func(name string) bool { return name != method }))
	})
	return n
}

func (f *fake) dialed() (n int) {
	f.change(func() { n = f.dials })
	return n
}

func (f *fake) restart() {
	f.change(func() {
		for _, socket := range f.sockets {
			socket.Close()
		}
	})
}

func (f *fake) dial() (net.Conn, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dials++; f.down {
		return nil, errors.New("connection refused")
	}
	client, server := net.Pipe()
	f.sockets = append(f.sockets, server)
	go f.serve(server)
	return client, nil
}

func (f *fake) serve(socket net.Conn) {
	defer socket.Close()
	for r := wire.NewReader(socket, wire.Plain, 1<<20); ; {
		call, err := r.Read()
		if err != nil {
			return
		}
		reply, err := f.answer(call)
		if err == nil {
			_, err = socket.Write(reply.Append(nil, wire.Plain))
		}
		if err != nil && !errors.Is(err, errSilence) {
			return
		}
	}
}

func (f *fake) answer(call wire.Message) (reply wire.Message, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, call.Name)
	reply = wire.Message{Name: call.Name, Kind: wire.Reply, Seq: call.Seq}
	switch h := f.handlers[call.Name]; {
	case f.stuck:
		err = errSilence
	case h == nil:
		reply.Kind, reply.Body = wire.Exception, wire.Args(wire.String("Invalid method name"), wire.I32(1))
	default:
		reply.Body, err = h(call.Body)
	}
	return reply, err
}

// connect returns a client of the servers, which it calls thrift://a:1, thrift://b:1 and so on.
func connect(t *testing.T, opts hive.Options, servers ...*fake) *hive.Client {
	t.Helper()
	for i := range servers {
		opts.URIs = append(opts.URIs, "thrift://"+string(rune('a'+i))+":1")
	}
	opts.Dial = func(_ context.Context, address string) (net.Conn, error) { return servers[address[0]-'a'].dial() }
	c, err := hive.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantUnavailable(t *testing.T, err error, texts ...string) {
	t.Helper()
	if !errs.Is(err, errs.Unavailable) {
		t.Fatalf("got %v, want it unavailable", err)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q does not say %q", err, text)
		}
	}
}

func (f *fake) wantCalls(t *testing.T, method string, want int) {
	t.Helper()
	if got := f.count(method); got != want {
		t.Errorf("%s was called %d times, want %d", method, got, want)
	}
}

// ending names the way in which a write failed.
func ending(err error) string {
	var endings []string
	if _, ok := errors.AsType[*hive.NotSentError](err); ok {
		endings = append(endings, "not sent")
	}
	if e, ok := errors.AsType[*hive.Exception](err); ok {
		endings = append(endings, string(e.Type))
	}
	if _, ok := errors.AsType[*hive.UnansweredError](err); ok {
		endings = append(endings, "unanswered")
	}
	return strings.Join(endings, " and ")
}

var orders = hive.TableName{Database: "db", Table: "orders"}
