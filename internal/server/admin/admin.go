// Package admin serves the operator's API, under /admin/v1/.
package admin

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/server/reply"
)

// Commit is a write that is or was in doubt.
type Commit struct {
	ID         string    `json:"id"`
	Catalog    string    `json:"catalog"`
	Operation  string    `json:"operation"`
	Names      []string  `json:"names"`
	State      string    `json:"state"`
	Evidence   string    `json:"evidence"`
	Files      []string  `json:"files"`
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`
	AgeSeconds int64     `json:"age_seconds"`
}

// Commits is the reply to GET /admin/v1/commits, oldest first.
type Commits struct {
	Commits []Commit `json:"commits"`
}

// Gateway is the running server, as an operator sees it. A name has one part or more, of which the first is a catalog.
type Gateway interface {
	Status() Status
	Files(ctx context.Context, name []string, partition string) (Files, error)
	Refresh(ctx context.Context, name []string) (Refreshed, error)
}

// New returns the handler of every path under /admin/.
func New(g Gateway, l *ledger.Ledger, log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(*http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if body, err := answer(r); err != nil {
				reply.Error(w, r, log, err)
			} else {
				reply.JSON(w, http.StatusOK, body)
			}
		})
	}
	handle("GET /admin/v1/status", func(*http.Request) (any, error) { return g.Status(), nil })
	handle("GET /admin/v1/files", func(r *http.Request) (any, error) {
		name, query, err := nameIn(r, "partition")
		if err != nil {
			return nil, err
		}
		return g.Files(r.Context(), name, query.Get("partition"))
	})
	handle("POST /admin/v1/refresh", func(r *http.Request) (any, error) {
		name, _, err := nameIn(r)
		if err != nil {
			return nil, err
		}
		done, err := g.Refresh(r.Context(), name)
		if err == nil {
			log.InfoContext(r.Context(), "an operator refreshed the cache", "name", done.Name, "replicas", done.Replicas)
		}
		return done, err
	})
	handle("GET /admin/v1/commits", func(r *http.Request) (any, error) {
		entries, err := l.Doubts(r.Context())
		var list Commits
		for _, e := range entries {
			list.Commits = append(list.Commits, commitOf(e))
		}
		return list, err
	})
	handle("POST /admin/v1/commits/{id}/close", func(r *http.Request) (any, error) {
		e, err := l.CloseEntry(r.Context(), r.PathValue("id"))
		if err == nil {
			log.InfoContext(r.Context(), "an operator closed an abandoned write", "entry", e.ID, "catalog", e.Catalog, "names", e.Names)
		}
		return commitOf(e), err
	})
	handle("/", func(r *http.Request) (any, error) {
		return nil, errs.NotFound.Errorf("no endpoint at %s %s", r.Method, r.URL.EscapedPath())
	})
	return reply.SameOrigin(mux, log)
}

func commitOf(e ledger.Entry) Commit {
	return Commit{
		ID: e.ID, Catalog: e.Catalog, Operation: e.Operation, Names: e.Names,
		State: string(e.State), Evidence: e.Evidence, Files: e.Files,
		CreatedAt: e.Created.UTC(), UpdatedAt: e.Updated.UTC(), AgeSeconds: int64(max(0, time.Since(e.Created).Seconds())),
	}
}
