// Package hivetest is a scripted metastore on in-memory pipes, for the faults that a real one cannot be made to show.
package hivetest

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Server answers UNKNOWN_METHOD to whatever it has no handler for. Its fields may be set only within Change.
type Server struct {
	Handlers map[string]Handler
	Down     bool // refuses connections
	Stuck    bool // accepts them, and answers nothing

	mu      sync.Mutex
	calls   []Call
	dials   int
	sockets map[net.Conn]bool
}

// Call is one that the server received.
type Call struct {
	Method string
	Args   wire.Struct
	User   string // of its connection
}

// Handler returns the body of a reply, or else [ErrHangUp] or [ErrSilence].
type Handler func(args wire.Struct) (wire.Struct, error)

// The ways not to answer.
var (
	ErrHangUp  = errors.New("hang up")
	ErrSilence = errors.New("silence")
)

// Returns answers with a result.
func Returns(v wire.Value) Handler {
	return func(wire.Struct) (wire.Struct, error) { return wire.Struct{{ID: 0, Value: v}}, nil }
}

// Throws answers with the exception in a field of the reply.
func Throws(slot int16, message string) Handler {
	return func(wire.Struct) (wire.Struct, error) {
		return wire.Struct{{ID: slot, Value: wire.Args(wire.String(message))}}, nil
	}
}

// Fails does not answer, in the given way.
func Fails(how error) Handler { return func(wire.Struct) (wire.Struct, error) { return nil, how } }

// Succeeds answers a method that has no result.
func Succeeds(wire.Struct) (wire.Struct, error) { return nil, nil }

// FirstThen handles one call with first, and the others with rest.
func FirstThen(first, rest Handler) Handler {
	return func(args wire.Struct) (wire.Struct, error) {
		h := first
		first = rest
		return h(args)
	}
}

// New returns a server with one database, "db".
func New() *Server {
	return &Server{sockets: map[net.Conn]bool{}, Handlers: map[string]Handler{
		"getStatus":         Returns(wire.I32(2)),
		"get_all_databases": Returns(wire.StringList([]string{"db"})),
		"drop_table":        Succeeds,
	}}
}

// Change runs change while no handler does.
func (s *Server) Change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// On sets the handler of a method, or with nil removes it.
func (s *Server) On(method string, h Handler) { s.Change(func() { s.Handlers[method] = h }) }

// Calls returns those of a method, in order.
func (s *Server) Calls(method string) (calls []Call) {
	s.Change(func() {
		calls = slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
	})
	return calls
}

// Count returns how often a method was called.
func (s *Server) Count(method string) int { return len(s.Calls(method)) }

// WantCalls checks how often a method was called.
func (s *Server) WantCalls(t testing.TB, method string, want int) {
	t.Helper()
	if got := s.Count(method); got != want {
		t.Errorf("%s was called %d times, want %d", method, got, want)
	}
}

// Dialed returns how many connections were attempted.
func (s *Server) Dialed() (n int) {
	s.Change(func() { n = s.dials })
	return n
}

// Open returns how many connections are open.
func (s *Server) Open() (n int) {
	s.Change(func() { n = len(s.sockets) })
	return n
}

// Restart closes every connection.
func (s *Server) Restart() {
	s.Change(func() {
		for socket := range s.sockets {
			socket.Close()
		}
	})
}

func (s *Server) dial() (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dials++; s.Down {
		return nil, errors.New("connection refused")
	}
	client, server := net.Pipe()
	s.sockets[server] = true
	go s.serve(server)
	return client, nil
}

func (s *Server) serve(socket net.Conn) {
	defer s.Change(func() { delete(s.sockets, socket) })
	defer socket.Close()
	var user string
	for r := wire.NewReader(socket, wire.Plain, 1<<20); ; {
		call, err := r.Read()
		if err != nil {
			return
		}
		if call.Name == "set_ugi" {
			user = call.Body.Text(1)
		}
		reply, err := s.answer(call, user)
		if err == nil {
			_, err = socket.Write(reply.Append(nil, wire.Plain))
		}
		if err != nil && !errors.Is(err, ErrSilence) {
			return
		}
	}
}

func (s *Server) answer(call wire.Message, user string) (reply wire.Message, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, Call{Method: call.Name, Args: call.Body, User: user})
	reply = wire.Message{Name: call.Name, Kind: wire.Reply, Seq: call.Seq}
	switch h := s.Handlers[call.Name]; {
	case s.Stuck:
		err = ErrSilence
	case h == nil:
		reply.Kind, reply.Body = wire.Exception, (&hive.Fault{Type: hive.UnknownMethod, Message: "Invalid method name"}).Body()
	default:
		reply.Body, err = h(call.Body)
	}
	return reply, err
}

// Listen serves on loopback until the test ends, for a client that cannot be given a dialer, and returns the URI.
func (s *Server) Listen(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			s.Change(func() { s.sockets[socket] = true })
			go s.serve(socket)
		}
	}()
	return "thrift://" + listener.Addr().String()
}

// Connect returns a client of the servers, which it calls thrift://a:1, thrift://b:1 and so on.
func Connect(t testing.TB, opts hive.Options, servers ...*Server) *hive.Client {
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
