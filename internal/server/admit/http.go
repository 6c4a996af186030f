package admit

import (
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/lakegate/lakegate/internal/server/reply"
)

var unlogged = slog.New(slog.DiscardHandler)

// Refuse answers a request with a refusal, without waiting for the rest of its body.
func Refuse(w http.ResponseWriter, r *http.Request, refusal error) {
	if r.ContentLength == 0 || r.ProtoMajor > 1 {
		reply.Error(w, r, unlogged, refusal)
		return
	}
	w.Header().Set("Connection", "close")
	reply.Error(w, r, unlogged, refusal)
	// Java reads no reply until it has sent everything, and takes a reset for a commit in doubt.
	if c := http.NewResponseController(w); c.Flush() == nil && c.SetReadDeadline(time.Now().Add(spareLife)) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

// Bound returns next, with each of its requests counted in s.
func (s *Share) Bound(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusal := s.Enter(); refusal != nil {
			Refuse(w, r, refusal)
			return
		}
		defer s.Leave()
		next.ServeHTTP(w, r)
	})
}

type connKey struct{}

// ConnContext is the [http.Server.ConnContext] that [OverLimit] and [Gather] need.
func ConnContext(ctx context.Context, socket net.Conn) context.Context {
	if secured, ok := socket.(*tls.Conn); ok {
		socket = secured.NetConn()
	}
	return context.WithValue(ctx, connKey{}, socket)
}

// connOf returns nil for a request that came through no [Listener].
func connOf(r *http.Request) *Conn {
	c, _ := r.Context().Value(connKey{}).(*Conn)
	return c
}

// OverLimit is [RefusalOf] the connection that a request came on.
func OverLimit(r *http.Request) error {
	if c := connOf(r); c != nil {
		return c.refusal
	}
	return nil
}
