package admit

import (
	"net"
	"net/http"
	"sync"
)

// bufferSize is that of net/http's buffer, which it fills and sends before the rest of a large reply.
const bufferSize = 4 << 10

var heads = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Gather has what write sends in reply to r leave in one system call, where net/http would make two
// and wake the client for each. Nothing is held back once it returns.
func Gather(r *http.Request, write func()) {
	c := connOf(r)
	if c == nil || r.TLS != nil || r.ProtoMajor > 1 { // others may be writing to the connection
		write()
		return
	}
	head := heads.Get().(*[bufferSize]byte)
	c.head = head[:0]
	defer func() {
		held := c.head
		if c.head = nil; len(held) > 0 {
			if _, err := c.Write(held); err != nil {
				c.Close() // or net/http would go on with a reply that lacks its start
			}
		}
		heads.Put(head)
	}()
	write()
}

// gather holds p back if it fits, or else sends it together with what was held.
func (c *Conn) gather(p []byte) (int, error) {
	held := c.head
	if len(held)+len(p) <= cap(held) {
		c.head = append(c.head, p...)
		return len(p), nil
	}
	c.head = nil
	c.awaitReader(len(p))
	n, err := (&net.Buffers{held, p}).WriteTo(c.Conn)
	return max(0, int(n)-len(held)), err
}
