package faultproxy

import (
	"context"
	"net"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// link is a client's connection and the server's that belongs to it.
type link struct {
	client, server net.Conn
	transport      wire.Transport
	replies        chan wire.Message // closed when the server hangs up
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.upstream)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { server.Close() })

	l := &link{client: client, server: server, transport: p.transport, replies: make(chan wire.Message, 1)}
	go l.receive()
	for calls := wire.NewReader(client, p.transport, maxMessageSize); ; {
		call, err := calls.Read()
		if err != nil {
			return
		}
		reply, ok := l.handle(ctx, call, p.admit(call))
		if !ok || !l.send(client, reply) {
			return
		}
	}
}

// receive passes on the server's hanging up at once, even between calls.
func (l *link) receive() {
	defer close(l.replies)
	defer l.client.Close()
	for r := wire.NewReader(l.server, l.transport, maxMessageSize); ; {
		reply, err := r.Read()
		if err != nil {
			return
		}
		l.replies <- reply
	}
}

// handle returns the reply that the client should get, or false to hang up.
func (l *link) handle(ctx context.Context, call wire.Message, f *Fault) (wire.Message, bool) {
	if f == nil {
		return l.forward(call)
	}
	defer f.kept.Done()
	forged := wire.Message{Name: call.Name, Kind: wire.Reply, Seq: call.Seq, Body: f.rule.Body}
	switch f.rule.Action {
	case DropRequest:
	case DropReply:
		l.forward(call)
	case DeliverLate:
		l.client.Close()
		fallthrough
	case Stall:
		select {
		case <-f.release:
			return l.forward(call)
		case <-ctx.Done():
		}
	case Rewrite:
		_, ok := l.forward(call)
		return forged, ok
	case Answer:
		return forged, true
	}
	return wire.Message{}, false
}

func (l *link) forward(call wire.Message) (reply wire.Message, ok bool) {
	if l.send(l.server, call) {
		reply, ok = <-l.replies
	}
	return reply, ok
}

func (l *link) send(to net.Conn, m wire.Message) bool {
	_, err := to.Write(m.Append(nil, l.transport))
	return err == nil
}
