package admit_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/server/reply"
)

var text = bytes.Repeat([]byte("0123456789abcdefg"), 1<<18)

// gatherText serves as much of text as the path says, in three parts, and calls written before Gather returns.
func gatherText(t *testing.T, wrap func(net.Listener) net.Listener, written func()) (get func(size int)) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		head, bulk, tail := text[:size/100], text[size/100:size-1], text[size-1:size]
		admit.Gather(w, r, bulk, func() {
			reply.Encoded(w, http.StatusOK, head, bulk, tail)
			written()
		})
	}))
	server.Listener, server.Config.ConnContext = newBudget(1).Limit(wrap(server.Listener)), admit.ConnContext
	server.Start()
	t.Cleanup(server.Close)
	return func(size int) {
		reply, err := server.Client().Get(server.URL + "/" + strconv.Itoa(size))
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		if got, err := io.ReadAll(reply.Body); err != nil || !bytes.Equal(got, text[:size]) {
			t.Fatalf("a reply of %d bytes came as %d, or changed: %v", size, len(got), err)
		}
	}
}

func TestAGatheredReplyOfAnySizeArrivesWhole(t *testing.T) {
	get := gatherText(t, func(l net.Listener) net.Listener { return l }, func() {})
	for _, size := range []int{1, 100_000, len(text)} {
		get(size)
	}
	for size := 3900; size < 8500; size += 7 { // around one and two of net/http's buffers
		get(size)
	}
}

func TestAGatheredReplyIsHeldBackButNotCopied(t *testing.T) {
	const size = 100_000
	watch := &watchedListener{mark: &text[size-2]}
	get := gatherText(t, func(l net.Listener) net.Listener { watch.Listener = l; return watch }, func() {
		if n := watch.writes.Load(); n > 0 {
			t.Errorf("%d writes left before the reply was whole", n)
		}
	})
	get(size)
	if !watch.marked.Load() {
		t.Error("the socket was given a copy of the bulk")
	}
}

// A watchedListener counts the writes to its connections, and notes whether one ended at mark.
type watchedListener struct {
	net.Listener
	mark   *byte
	writes atomic.Int64
	marked atomic.Bool
}

func (l *watchedListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return watchedConn{c, l}, err
}

type watchedConn struct {
	net.Conn
	by *watchedListener
}

func (c watchedConn) Write(p []byte) (int, error) {
	c.by.writes.Add(1)
	if len(p) > 0 && &p[len(p)-1] == c.by.mark {
		c.by.marked.Store(true)
	}
	return c.Conn.Write(p)
}
