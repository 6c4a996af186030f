package admit

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spare connections are accepted beyond the limit, for a moment: to be told so, or to probe.
	spare     = 128
	spareLife = 5 * time.Second

	// A client has patience to take each write, and more by its length.
	patience       = 2 * time.Minute
	slowestReading = 64 << 10 // bytes a second
)

// Listener bounds the connections of another.
type Listener struct {
	net.Listener
	budget *Budget
	open   atomic.Int64 // within the limit
	spares atomic.Int64
}

// Limit returns l, whose connections are each a [*Conn].
func (b *Budget) Limit(l net.Listener) *Listener { return &Listener{Listener: l, budget: b} }

// Accept closes the connections for which there is not even a spare place.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		socket, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		limit := l.budget.limits.Load().Connections
		if l.open.Load() < limit {
			l.open.Add(1)
			return &Conn{Conn: socket, count: &l.open}, nil
		}
		refusal := l.budget.refuse(limitConnections, "%s has %d connections", l.Addr(), limit)
		if l.spares.Load() < spare {
			l.spares.Add(1)
			time.AfterFunc(spareLife, func() { socket.Close() })
			return &Conn{Conn: socket, count: &l.spares, refusal: refusal}, nil
		}
		socket.Close()
	}
}

// Conn is a connection of a [Listener].
type Conn struct {
	net.Conn
	refusal error
	count   *atomic.Int64
	closed  sync.Once
	held    *gathered // nil outside [Gather]
}

// RefusalOf returns what a connection that is over the limit must be told, and nil for any other.
func RefusalOf(socket net.Conn) error {
	if c, ok := socket.(*Conn); ok {
		return c.refusal
	}
	return nil
}

// Write implements [net.Conn].
func (c *Conn) Write(p []byte) (int, error) {
	if c.held != nil {
		c.held.add(p)
		return len(p), nil
	}
	c.awaitReader(len(p))
	return c.Conn.Write(p)
}

// awaitReader gives up on a client that has stopped reading, whose request would otherwise keep its place for ever.
func (c *Conn) awaitReader(size int) {
	_ = c.SetWriteDeadline(time.Now().Add(patience + time.Duration(size/slowestReading)*time.Second))
}

// CloseWrite lets a server end its reply without resetting the connection.
func (c *Conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return c.Close()
}

// Close frees the connection's place.
func (c *Conn) Close() error {
	c.closed.Do(func() { c.count.Add(-1) })
	return c.Conn.Close()
}
