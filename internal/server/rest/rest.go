// Package rest serves the Iceberg REST protocol. Its handlers decode, call a
// catalog and encode; they decide nothing about tables.
package rest

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/server/reply"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// Options configure the handler.
type Options struct {
	Catalogs       map[string]catalog.Catalog // by name, which is also the prefix in URLs
	Shares         map[string]*admit.Share    // of each catalog that is to be bounded
	UserSessions   map[string]bool            // the catalogs that are given each caller's own token
	DefaultCatalog string                     // for clients that name none; may be empty
	KeyLifetime    time.Duration              // for which the catalogs honour an Idempotency-Key
	MaxRequestSize int64                      // after decompression
	Log            *slog.Logger
}

type server struct {
	Options
	mux *http.ServeMux
}

// A handler answers a call, or returns an error having written nothing.
type handler func(*call) error

// New returns the handler of every path under /v1/.
func New(opts Options) http.Handler {
	s := &server{Options: opts, mux: http.NewServeMux()}
	s.mux.Handle(configEndpoint, s.adapt(s.config))
	for _, r := range routes {
		commits := strings.HasPrefix(r.operation, "commit-")
		s.mux.Handle(r.endpoint, s.adapt(func(c *call) error {
			if telemetry.Name(c.w, r.operation); commits {
				telemetry.Commits(c.w)
			}
			if err := s.resolve(c); err != nil {
				return err
			}
			if err := c.readBody(); err != nil {
				return err
			}
			if err := c.readKey(); err != nil {
				return err
			}
			return r.handle(c)
		}))
	}
	s.mux.Handle("/", s.adapt(s.noRoute))
	return reply.SameOrigin(s, s.Log)
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = keepingEscapes(r)
	// The mux would redirect to a cleaned path, and so send a drop to another object.
	if path := r.URL.EscapedPath() + "/"; strings.Contains(path, "//") || strings.Contains(path, "/./") || strings.Contains(path, "/../") {
		reply.Error(w, r, s.Log, errs.Invalid.Errorf(`the path %s has an empty, "." or ".." segment`, r.URL.EscapedPath()))
		return
	}
	s.mux.ServeHTTP(w, r)
}

// keepingEscapes escapes each segment of the path afresh. If a client leaves
// one character such as "é" unescaped, net/url drops the path as it was sent,
// and a "%2F" within a name turns into a separator.
func keepingEscapes(r *http.Request) *http.Request {
	if r.URL.RawPath == "" || r.URL.RawPath == r.URL.EscapedPath() {
		return r
	}
	segments := strings.Split(r.URL.RawPath, "/")
	for i, segment := range segments {
		name, _ := url.PathUnescape(segment) // net/http has refused bad escapes
		segments[i] = url.PathEscape(name)
	}
	r = r.Clone(r.Context())
	r.URL.RawPath = strings.Join(segments, "/")
	return r
}

func (s *server) adapt(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if p := recover(); p != nil {
				s.Log.ErrorContext(r.Context(), "panic", "value", p, "stack", string(debug.Stack()))
				reply.Error(w, r, s.Log, fmt.Errorf("a fault in lakegate: %v", p))
			}
		}()
		c := &call{w: w, r: r, opts: &s.Options}
		if err := c.answer(handle); admit.Refused(err) {
			admit.Refuse(w, r, err)
		} else if err != nil {
			reply.Error(w, r, s.Log, err)
		}
	})
}

// enter directs c to the catalog that has a name.
func (s *server) enter(c *call, name string) error {
	if c.catalog = s.Catalogs[name]; c.catalog == nil {
		return errs.NoSuchCatalog.Errorf("Catalog does not exist: %s (this server has %s)", name, s.catalogNames())
	}
	telemetry.In(c.w, name)
	share := s.Shares[name]
	if err := share.Enter(); err != nil {
		return err
	}
	c.share = share
	if s.UserSessions[name] {
		c.r = c.r.WithContext(catalog.WithUserToken(c.ctx(), credential.NewSecret(reply.BearerToken(c.r))))
	}
	return nil
}

func (s *server) catalogNames() string {
	return strings.Join(slices.Sorted(maps.Keys(s.Catalogs)), ", ")
}

func (s *server) config(c *call) error {
	telemetry.Name(c.w, "config")
	query, err := c.query()
	if err != nil {
		return err
	}
	name := query.Get("warehouse")
	if name == "" {
		name = s.DefaultCatalog
	}
	if name == "" {
		return errs.Invalid.Errorf("warehouse: there is no default catalog, so set it to one of %s", s.catalogNames())
	}
	if err := s.enter(c, name); err != nil {
		return err
	}
	features, err := c.catalog.Features(c.ctx())
	if err != nil {
		return err
	}
	return c.reply(struct {
		Defaults    map[string]string `json:"defaults"`
		Overrides   map[string]string `json:"overrides"`
		Endpoints   []string          `json:"endpoints"`
		KeyLifetime string            `json:"idempotency-key-lifetime"`
	}{
		Overrides:   map[string]string{"prefix": name},
		Endpoints:   endpoints(features),
		KeyLifetime: fmt.Sprintf("PT%dS", s.KeyLifetime/time.Second),
	})
}

func (s *server) noRoute(c *call) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodDelete} {
		probe := *c.r
		probe.Method = method
		if _, pattern := s.mux.Handler(&probe); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if allowed != nil {
		reply.MethodNotAllowed(c.w, c.r, allowed)
		return nil
	}
	return errs.NotFound.Errorf("no endpoint at %s: GET /v1/config gives the prefix and lists the endpoints", c.r.URL.EscapedPath())
}
