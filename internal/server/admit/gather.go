package admit

import (
	"net"
	"net/http"
	"sync"
)

// bufferSize is that of net/http's buffer. A smaller reply leaves in one piece anyway.
const bufferSize = 4 << 10

// Gather has the reply that write sends leave in one system call, where net/http would make up to three and
// wake the client for each. The reply holds bulk, which is not copied. Nothing is held back once Gather returns.
func Gather(w http.ResponseWriter, r *http.Request, bulk []byte, write func()) {
	c := connOf(r)
	if c == nil || len(bulk) < bufferSize || r.TLS != nil || r.ProtoMajor > 1 { // with the last two, others write to the connection too
		write()
		return
	}
	g := gatherings.Get().(*gathered)
	g.bulk, c.held = bulk, g
	defer func() {
		c.held = nil
		c.awaitReader(len(bulk))
		if _, err := (&net.Buffers{g.before, g.rest, g.after}).WriteTo(c.Conn); err != nil {
			c.Close() // net/http takes the reply for sent
		}
		*g = gathered{before: g.before[:0], after: g.after[:0]}
		gatherings.Put(g)
	}()
	write()
	_ = http.NewResponseController(w).Flush() // what stays unflushed only leaves later
}

var gatherings = sync.Pool{New: func() any { return new(gathered) }}

// gathered is what has been written to a connection during [Gather].
type gathered struct {
	bulk          []byte
	rest          []byte // of bulk, which net/http passes on as it is once it has filled its buffer
	before, after []byte // copies of all else
}

func (g *gathered) add(p []byte) {
	switch {
	case g.rest != nil:
		g.after = append(g.after, p...)
	case len(p) > 0 && &p[len(p)-1] == &g.bulk[len(g.bulk)-1]:
		g.rest = p
	default:
		g.before = append(g.before, p...)
	}
}
