// Package gate stands before every HTTP route. It gives each request an ID and
// a caller, turns away those who cannot be identified, and hands out tokens.
package gate

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/token"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/server/reply"
)

// TokensPath is where clients get their tokens.
const TokensPath = "/v1/oauth/tokens"

const requestIDHeader = "X-Request-Id"

// Routes returns the pattern of every route that the gate answers itself.
func Routes() []string { return []string{http.MethodPost + " " + TokensPath} }

// Lobby answers some requests for anyone. They get no further.
type Lobby interface {
	http.Handler
	Answers(*http.Request) bool
}

// Gate is the way in.
type Gate struct {
	Tokens *token.Authority // nil lets everyone in, as anonymous
	Lobby  Lobby            // may be nil
	// Bound wraps what the gate answers itself, which anyone may ask for. It may be nil.
	Bound func(http.Handler) http.Handler
	// Refused is told of each request that is turned away, under that request's context.
	Refused func(ctx context.Context, operation string, err error)
	Log     *slog.Logger
}

// Before returns a handler that calls next with an [auth.Request] in the context.
func (g *Gate) Before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := begin(w, r)
		var err error
		inLobby := g.Lobby != nil && g.Lobby.Answers(r)
		if g.Tokens != nil && !inLobby && !public(r) {
			err = g.identify(r, request)
		}
		r = r.WithContext(auth.WithRequest(r.Context(), request))
		switch {
		case err != nil:
			g.refuse(w, r, err)
		case inLobby:
			g.bounded(g.Lobby).ServeHTTP(w, r)
		case r.URL.Path == TokensPath:
			g.bounded(http.HandlerFunc(g.serveToken)).ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (g *Gate) bounded(h http.Handler) http.Handler {
	if g.Bound == nil {
		return h
	}
	return g.Bound(h)
}

// begin never takes an ID or an address from a header, where a client could put another's.
func begin(w http.ResponseWriter, r *http.Request) *auth.Request {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	request := auth.NewRequest(address)
	w.Header()[requestIDHeader] = []string{request.ID}
	return request
}

func public(r *http.Request) bool {
	switch r.URL.Path {
	case "/healthz", "/readyz":
		return r.Method == http.MethodGet || r.Method == http.MethodHead
	case TokensPath:
		return r.Method == http.MethodPost
	}
	return false
}

func (g *Gate) identify(r *http.Request, request *auth.Request) error {
	bearer := reply.BearerToken(r)
	if bearer == "" {
		return errs.Unauthenticated.Errorf("this server needs a bearer token: give the client a token, or a credential with which to get one")
	}
	caller, err := g.Tokens.Verify(r.Context(), bearer)
	if err == nil {
		request.Caller = caller
	}
	return err
}

func (g *Gate) refuse(w http.ResponseWriter, r *http.Request, err error) {
	g.Refused(r.Context(), "authenticate", fmt.Errorf("%.16s %.512s: %w", r.Method, r.URL.EscapedPath(), err))
	reply.Error(w, r, g.Log, err)
}
