package thrift_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/server/thrift"
)

// echo replies with the arguments, and holds a call of "hold" until it is let go.
type echo struct{ held, letGo chan struct{} }

func (e echo) Answer(_ context.Context, method string, args wire.Struct) (wire.Kind, wire.Encoded, bool) {
	switch method {
	case "hold":
		e.held <- struct{}{}
		<-e.letGo
	case "panic":
		panic("a fault of ours")
	}
	return wire.Reply, wire.Encode(args), method != "shutdown"
}

type door struct {
	echo
	t       *testing.T
	address string
	stop    func()
	stopped chan error
}

var (
	quiet = slog.New(slog.DiscardHandler)
	roomy = admit.Limits{Requests: 100, Memory: 1 << 30, Connections: 100}
)

// doorOf returns a door whose configuration never changes.
func doorOf(s *thrift.Server) *thrift.Door {
	return &thrift.Door{Use: func() (*thrift.Server, func()) { return s, func() {} }, Budget: admit.New(roomy, quiet), Log: quiet}
}

func newDoor(t *testing.T) *door {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	d := &door{echo{make(chan struct{}), make(chan struct{})}, t, listener.Addr().String(), stop, make(chan error, 1)}
	server := thrift.Server{Open: func(string) thrift.Session { return d.echo }, MaxMessageSize: 256 << 20, Log: slog.New(slog.DiscardHandler)}
	go func() { d.stopped <- doorOf(&server).Serve(ctx, listener) }()
	return d
}

func (d *door) send(transport wire.Transport, raw []byte) *wire.Reader {
	socket, err := net.Dial("tcp", d.address)
	if err == nil {
		d.t.Cleanup(func() { socket.Close() })
		_, err = socket.Write(raw)
	}
	if err != nil {
		d.t.Fatal(err)
	}
	return wire.NewReader(socket, transport, 1<<20)
}

func call(name string, seq int32) wire.Message {
	return wire.Message{Name: name, Kind: wire.Call, Seq: seq, Body: wire.Args(wire.String(name))}
}

func wantReply(t *testing.T, r *wire.Reader, name string, seq int32) {
	t.Helper()
	if got, err := r.Read(); err != nil || got.Kind != wire.Reply || got.Name != name || got.Seq != seq || got.Body.Text(1) != name {
		t.Errorf("got %v and %v, want the reply to %s number %d", got, err, name, seq)
	}
}

func wantClosed(t *testing.T, r *wire.Reader) {
	t.Helper()
	if got, err := r.Read(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v and %v, want the connection closed", got, err)
	}
}

func TestEachClientIsAnsweredInItsOwnTransport(t *testing.T) {
	d := newDoor(t)
	for _, transport := range []wire.Transport{wire.Plain, wire.Framed} {
		for _, unversioned := range []bool{false, true} {
			first, oneway := call("first", 1), call("ignored", 2)
			first.Unversioned, oneway.Kind = unversioned, wire.Oneway
			var raw []byte
			for _, m := range []wire.Message{first, oneway, call("shutdown", 3), call("last", 4)} {
				raw = m.Append(raw, transport)
			}
			r := d.send(transport, raw)
			wantReply(t, r, "first", 1)
			wantReply(t, r, "last", 4)
		}
	}
}

func TestABadMessageIsRefusedAtOnceAndCostsNoMemory(t *testing.T) {
	const header = "\x80\x01\x00\x01\x00\x00\x00\x01m\x00\x00\x00\x07"
	d := newDoor(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for name, c := range map[string]struct {
		transport wire.Transport
		raw, want string
	}{
		"a huge string": {wire.Plain, header + "\x0b\x00\x01\x7f\xff\xff\xff", "limits.thrift_message_size"},
		"a huge list":   {wire.Plain, header + "\x0f\x00\x01\x0c\x7f\xff\xff\xff", "limits.thrift_message_size"},
		"a huge frame":  {wire.Framed, "\x7f\xff\xff\xff" + header, "limits.thrift_message_size"},
		"deep nesting":  {wire.Plain, header + strings.Repeat("\x0c\x00\x01", 300), "256 levels"},
		"tiny items":    {wire.Plain, header + "\x0f\x00\x01\x02\x00\x02\x00\x00" + strings.Repeat("\x00", 1<<17+1), "one for every 4"},
		"a bad type":    {wire.Plain, header + "\x63\x00\x01", "unknown type 99"},
		"a reply":       {wire.Plain, "\x80\x01\x00\x02" + header[4:] + "\x00", "no call"},
		"compact":       {wire.Plain, "\x82\x21\x01\x09get_table\x00", "binary protocol"},
		"SASL":          {wire.Plain, "\x01\x00\x00\x00\x06GSSAPI", "no SASL"},
		"HTTP":          {wire.Plain, "GET / HTTP/1.1\r\n\r\n", "limit"},
	} {
		r := d.send(c.transport, []byte(c.raw))
		got, err := r.Read()
		if err != nil || got.Kind != wire.Exception || wire.Get[wire.I32](got.Body, 2) != wire.I32(hive.ProtocolError) ||
			!strings.Contains(got.Body.Text(1), c.want) {
			t.Errorf("%s got %v and %v, want a refusal that says %q", name, got, err, c.want)
		}
		wantClosed(t, r)
	}
	d.send(wire.Plain, []byte(header+"\x0b\x00\x01\x0f\x00\x00\x00 which claims 240 MiB, and stalls"))
	wantReply(t, d.send(wire.Plain, call("next", 1).Append(nil, wire.Plain)), "next", 1)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4<<20 {
		t.Errorf("they cost %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestAPanicEndsOnlyItsConnection(t *testing.T) {
	d := newDoor(t)
	wantClosed(t, d.send(wire.Plain, call("panic", 1).Append(nil, wire.Plain)))
	wantReply(t, d.send(wire.Plain, call("next", 1).Append(nil, wire.Plain)), "next", 1)
}

func TestStoppingFinishesCallsAndClosesIdleConnections(t *testing.T) {
	d := newDoor(t)
	idle := d.send(wire.Plain, call("first", 1).Append(nil, wire.Plain))
	wantReply(t, idle, "first", 1)
	busy := d.send(wire.Plain, call("hold", 1).Append(nil, wire.Plain))
	<-d.held

	d.stop()
	wantClosed(t, idle)
	if len(d.stopped) > 0 {
		t.Error("it stopped with a call in flight")
	}
	close(d.letGo)
	wantReply(t, busy, "hold", 1)
	if err := <-d.stopped; err != nil {
		t.Error(err)
	}
}
