// Package admin serves the operator's API, under /admin/v1/.
package admin

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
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
	// Status asks nothing of any source, and counts no doubts.
	Status() Status
	// Probe brings the health of a catalog's source up to date, within a few seconds.
	Probe(ctx context.Context, catalog string)
	Files(ctx context.Context, name []string, partition string) (Files, error)
	Refresh(ctx context.Context, name []string) (Refreshed, error)
}

// Routes returns the routes that tell of the gateway and its ledger. g is the guard of the whole server.
func Routes(gateway Gateway, l *ledger.Ledger, metrics http.Handler, g *guard.Guard, log *slog.Logger) []Route {
	o := operator{gateway, l, g, log}
	return []Route{
		{"GET /metrics", "metrics", auth.Read, Everything, func(*http.Request, []string) (any, error) { return metrics, nil }},
		{"GET /admin/v1/openapi.yaml", "openapi", auth.Read, nil, serveDescription},
		{"GET /admin/v1/status", "status", auth.Read, nil, o.status},
		{"GET /admin/v1/files", "list-files", auth.Read, Named("partition"), o.files},
		{"POST /admin/v1/refresh", "refresh", auth.Admin, Named(), o.refresh},
		{"GET /admin/v1/commits", "list-commits", auth.Admin, nil, o.commits},
		{"POST /admin/v1/commits/{id}/close", "close-commit", auth.Admin, o.catalogOfCommit, o.closeCommit},
	}
}

type operator struct {
	gateway Gateway
	ledger  *ledger.Ledger
	guard   *guard.Guard
	log     *slog.Logger
}

func (o operator) files(r *http.Request, name []string) (any, error) {
	return o.gateway.Files(r.Context(), name, r.URL.Query().Get("partition"))
}

func (o operator) refresh(r *http.Request, name []string) (any, error) {
	done, err := o.gateway.Refresh(r.Context(), name)
	if err == nil {
		o.log.InfoContext(r.Context(), "an operator refreshed the cache", "name", done.Name, "replicas", done.Replicas)
	}
	return done, err
}

// commits goes by whole catalogs, since the ledger has the source's names, and hidden ones too.
func (o operator) commits(r *http.Request, _ []string) (any, error) {
	entries, err := o.ledger.Doubts(r.Context())
	var list Commits
	for _, e := range entries {
		if o.guard.Allows(r.Context(), auth.Admin, e.Catalog) {
			list.Commits = append(list.Commits, commitOf(e))
		}
	}
	return list, err
}

func (o operator) catalogOfCommit(r *http.Request) ([]string, error) {
	entries, err := o.ledger.Doubts(r.Context())
	if err != nil {
		return nil, err
	}
	id := r.PathValue("id")
	i := slices.IndexFunc(entries, func(e ledger.Entry) bool { return e.ID == id })
	if i < 0 {
		return nil, errs.NotFound.Errorf("the ledger has no entry %q", id)
	}
	return []string{entries[i].Catalog}, nil
}

func (o operator) closeCommit(r *http.Request, _ []string) (any, error) {
	e, err := o.ledger.CloseEntry(r.Context(), r.PathValue("id"))
	if err == nil {
		o.log.InfoContext(r.Context(), "an operator closed an abandoned write", "entry", e.ID, "catalog", e.Catalog, "names", e.Names)
	}
	return commitOf(e), err
}

func commitOf(e ledger.Entry) Commit {
	return Commit{
		ID: e.ID, Catalog: e.Catalog, Operation: e.Operation, Names: e.Names,
		State: string(e.State), Evidence: e.Evidence, Files: e.Files,
		CreatedAt: e.Created.UTC(), UpdatedAt: e.Updated.UTC(), AgeSeconds: int64(max(0, time.Since(e.Created).Seconds())),
	}
}
