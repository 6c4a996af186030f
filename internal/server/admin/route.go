package admin

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/server/reply"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// Route is one endpoint, with the grant that it needs. Any but a GET is a write, and is audited.
type Route struct {
	Pattern   string // for [http.ServeMux], with a method
	Operation string // its name in the audit log
	Needs     auth.Level
	// On returns the name on which the level is needed: a catalog and a local path, or
	// nothing for the whole server. If On is nil, the level on anything will do, and
	// Answer must leave out what the caller has no grant for.
	On func(*http.Request) ([]string, error)
	// Answer is given the name that was checked. It returns the body, or an [http.Handler] to write one.
	Answer func(r *http.Request, name []string) (any, error)
}

// Named is the On of a route that has a name in its query, and may have other parameters.
func Named(optional ...string) func(*http.Request) ([]string, error) {
	return func(r *http.Request) ([]string, error) {
		return nameIn(r, optional...)
	}
}

// Everything is the On of a route that concerns the whole server.
func Everything(*http.Request) ([]string, error) { return nil, nil }

// New returns the handler of the routes. g is the guard of the whole server.
func New(routes []Route, g *guard.Guard, log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes {
		if route.Needs == 0 {
			panic("admin: no level for " + route.Pattern)
		}
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) {
			telemetry.Name(w, route.Operation)
			body, err := route.serve(r, g)
			if err != nil {
				reply.Error(w, r, log, err)
			} else if handler, ok := body.(http.Handler); ok {
				handler.ServeHTTP(w, r)
			} else {
				reply.JSON(w, http.StatusOK, body)
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		reply.Error(w, r, log, errs.NotFound.Errorf("no endpoint at %s %s", r.Method, r.URL.EscapedPath()))
	})
	return reply.SameOrigin(mux, log)
}

func (route Route) serve(r *http.Request, g *guard.Guard) (any, error) {
	name, err := route.authorize(r, g)
	if err != nil {
		return nil, err
	}
	body, err := route.Answer(r, name)
	if !strings.HasPrefix(route.Pattern, http.MethodGet) {
		g.Record(r.Context(), route.Operation, err, name)
	}
	return body, err
}

func (route Route) authorize(r *http.Request, g *guard.Guard) ([]string, error) {
	ctx, level := r.Context(), route.Needs
	if route.On == nil {
		return nil, g.RequireSome(ctx, route.Operation, level)
	}
	name, err := route.On(r)
	if err != nil {
		// What On has found out is not for those who could use the route on nothing.
		if denied := g.RequireSome(ctx, route.Operation, level); denied != nil {
			return nil, route.denial()
		}
		return nil, err
	}
	err = g.Require(ctx, route.Operation, level, name...)
	if err != nil && len(name) > 0 && !r.URL.Query().Has("name") { // so it was looked up, as by an id
		err = route.denial()
	}
	return name, err
}

// denial does not say what the request concerns.
func (route Route) denial() error {
	return errs.Forbidden.Errorf("%s is denied: it needs a grant of %s on what it concerns", route.Operation, route.Needs)
}
