package faultproxy

import (
	"cmp"
	"context"
	"net"
	"time"
)

// A protocol cuts the two streams of one link into calls and replies. Each method has its own goroutine.
type protocol interface {
	readCall() (Call, error)
	readReply() ([]byte, error)
}

// link is a client's connection and the server's that belongs to it.
type link struct {
	client, server net.Conn
	protocol       protocol
	replies        chan []byte   // closed when the server hangs up
	hungUp         chan struct{} // likewise
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.upstream)
	if err != nil {
		return
	}
	p.relay(ctx, client, server)
}

// relay returns when the client is to be hung up on. It closes the server's connection.
func (p *Proxy) relay(ctx context.Context, client, server net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { server.Close() })

	l := &link{client: client, server: server, protocol: p.open(client, server), replies: make(chan []byte, 1), hungUp: make(chan struct{})}
	go l.receive()
	for last := ""; ; {
		call, err := l.protocol.readCall()
		if err != nil {
			return
		}
		call.After, last = last, cmp.Or(call.Name, last)
		reply, ok := l.handle(ctx, call, p.admit(call))
		if !ok || !send(client, reply) {
			return
		}
	}
}

// receive passes on the server's hanging up, even between calls, but not ahead of its last reply.
func (l *link) receive() {
	defer close(l.replies)
	defer close(l.hungUp)
	for {
		reply, err := l.protocol.readReply()
		if err != nil {
			_ = l.client.SetReadDeadline(time.Now()) // It fails only if the client is gone.
			return
		}
		l.replies <- reply
	}
}

// handle returns the reply that the client should get, or false to hang up.
func (l *link) handle(ctx context.Context, call Call, f *Fault) (reply []byte, ok bool) {
	if f == nil {
		return l.forward(call)
	}
	defer f.kept.Done()
	action := f.rule.Action
	if action == DropReply || action == Rewrite || action == Relay {
		reply, ok = l.forward(call)
	}
	if f.rule.Meanwhile != nil {
		f.rule.Meanwhile(call)
	}
	switch action {
	case DropRequest, DropReply:
	case DeliverLate:
		l.client.Close()
		fallthrough
	case Stall:
		select {
		case <-f.release:
			return l.forward(call)
		case <-l.hungUp:
		case <-ctx.Done():
		}
	case Rewrite, Answer:
		return l.protocol.(thrift).forge(call, f.rule.Body), ok || action == Answer
	case Relay:
		return reply, ok
	}
	return nil, false
}

func (l *link) forward(call Call) (reply []byte, ok bool) {
	if send(l.server, call.Bytes) {
		reply, ok = <-l.replies
	}
	return reply, ok
}

func send(to net.Conn, message []byte) bool {
	_, err := to.Write(message)
	return err == nil
}
