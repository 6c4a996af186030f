// Package console serves the operator's web page, and the steps by which a person signs in to it.
//
// All of it is public, and none of it knows a catalog: the page asks the admin API, with its
// user's token, so it can show nothing that the grants do not allow.
package console

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/auth/token"
	"github.com/lakegate/lakegate/internal/server/reply"
)

//go:embed web
var web embed.FS

// policy lets the page load only our own files. With no Trusted Types policy allowed, no string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes are not left to package mime, which believes the machine's own lists.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Options configure a [Console].
type Options struct {
	Tokens *token.Authority // nil if nobody signs in
	// Refused is told of each sign-in that fails, under that request's context.
	Refused func(ctx context.Context, operation string, err error)
	Log     *slog.Logger
}

// Console answers at / and under /console/.
type Console struct {
	routes map[route]http.Handler
}

type route struct{ method, path string }

// New returns the console.
func New(opts Options) *Console {
	s := signIn{opts}
	c := &Console{routes: map[route]http.Handler{
		{http.MethodGet, "/console/sign-in"}:         http.HandlerFunc(s.ways),
		{http.MethodPost, "/console/sign-in/begin"}:  reply.SameOrigin(s.step(s.begin), opts.Log),
		{http.MethodPost, "/console/sign-in/finish"}: reply.SameOrigin(s.step(s.finish), opts.Log),
	}}
	if err := fs.WalkDir(web, "web", c.addFile); err != nil {
		panic(err) // the files are in the binary
	}
	return c
}

func (c *Console) addFile(name string, entry fs.DirEntry, err error) error {
	if err != nil || entry.IsDir() {
		return err
	}
	content, err := web.ReadFile(name)
	at := "/console" + strings.TrimPrefix(name, "web")
	if name == "web/index.html" {
		at = "/"
	}
	handler := file(contentTypes[path.Ext(name)], content)
	c.routes[route{http.MethodGet, at}], c.routes[route{http.MethodHead, at}] = handler, handler
	return err
}

// file has browsers ask each time whether it has changed, so that an upgrade takes effect at once.
func file(contentType string, content []byte) http.Handler {
	tag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(content))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
}

// Answers reports whether r is for the console.
func (c *Console) Answers(r *http.Request) bool { return c.routes[route{r.Method, r.URL.Path}] != nil }

// ServeHTTP takes only requests that the console [Console.Answers].
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin") // a provider's code arrives in the page's address
	header.Set("Cache-Control", "no-store")
	c.routes[route{r.Method, r.URL.Path}].ServeHTTP(w, r)
}
