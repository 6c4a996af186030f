package admin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/reply"
)

// The kinds of entry, in the order of a listing.
const (
	KindCatalog   = "catalog"
	KindNamespace = "namespace"
	KindTable     = "table"
	KindView      = "view"
)

// Entry is a catalog, namespace, table or view.
type Entry struct {
	Object
	Kind string   `json:"kind"`
	Path []string `json:"path"` // the parts of Name, without quotes
}

// Entries is a page of GET /admin/v1/objects.
type Entries struct {
	Entries []Entry `json:"objects"`
	Total   int     `json:"total"`          // on all pages
	Next    string  `json:"next,omitempty"` // the next page's "after"
}

// Caller is the reply to GET /admin/v1/whoami.
type Caller struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups"`
	// Administers are the catalogs on all of which the caller has admin, and so may see the doubts of.
	Administers []string `json:"administers"`
}

// Browser reads the catalogs as one caller's engine would: under the local names, and leaving out what is not granted.
type Browser interface {
	// Contents returns what is directly in a catalog or namespace, or with no name the catalogs.
	// It fails with errs.NotFound if there is no such namespace.
	Contents(ctx context.Context, name []string) ([]Entry, error)
	// Find returns the table or view that has a name: the zero Entry if none does.
	Find(ctx context.Context, name []string) (Entry, error)
	// Load returns a table or view, with no credentials for its files.
	Load(ctx context.Context, name []string) (Entry, catalog.Loaded, error)
}

// BrowseRoutes returns the routes that list, search and describe. open is given the caller's token, for a source that judges it.
func BrowseRoutes(open func(token credential.Secret) Browser, g *guard.Guard) []Route {
	l := librarian{open, g}
	return []Route{
		{"GET /admin/v1/whoami", "whoami", auth.Read, nil, l.whoami},
		{"GET /admin/v1/objects", "list-objects", auth.Read, nil, l.list},
		{"GET /admin/v1/search", "search", auth.Read, nil, l.search},
		{"GET /admin/v1/table", "show-table", auth.Read, Named("snapshots"), l.table},
	}
}

type librarian struct {
	open  func(token credential.Secret) Browser
	guard *guard.Guard
}

func (l librarian) browser(r *http.Request) Browser {
	return l.open(credential.NewSecret(reply.BearerToken(r)))
}

func (l librarian) whoami(r *http.Request, _ []string) (any, error) {
	ctx := r.Context()
	who := auth.RequestOf(ctx).Caller
	caller := Caller{Name: who.Name, Groups: who.Groups}
	catalogs, err := l.browser(r).Contents(ctx, nil)
	for _, c := range catalogs {
		if l.guard.Allows(ctx, auth.Admin, c.Path...) {
			caller.Administers = append(caller.Administers, c.Path[0])
		}
	}
	return caller, err
}

func (l librarian) list(r *http.Request, _ []string) (any, error) {
	name, err := scopeIn(r, l.guard, "list-objects", "limit", "after")
	if err != nil {
		return nil, err
	}
	limit, err := limitIn(r)
	if err != nil {
		return nil, err
	}
	after, err := parseCursor(r.URL.Query().Get("after"))
	if err != nil {
		return nil, err
	}
	all, err := entriesAt(r.Context(), l.browser(r), name)
	if err != nil {
		return nil, err
	}

	start, found := slices.BinarySearchFunc(all, after, listingOrder)
	if found {
		start++
	}
	page := Entries{Entries: all[start:], Total: len(all)}
	if limit > 0 && len(page.Entries) > limit {
		page.Entries, page.Next = page.Entries[:limit], cursorAt(page.Entries[limit-1])
	}
	return page, nil
}

// entriesAt returns, in listingOrder, the table or view that has a name and what is in the namespace that has it.
func entriesAt(ctx context.Context, b Browser, name []string) ([]Entry, error) {
	itself, err := b.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	entries, err := b.Contents(ctx, name)
	if itself.Kind != "" && (err == nil || errs.Is(err, errs.NotFound)) {
		entries, err = append(entries, itself), nil
	}
	slices.SortFunc(entries, listingOrder)
	return entries, err
}

// listingOrder relies on the kinds being in the order of the alphabet.
func listingOrder(a, b Entry) int {
	return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Kind, b.Kind), slices.Compare(a.Path, b.Path))
}

// cursorAt names an entry, and not its place, so that no page skips a name because another was dropped.
func cursorAt(e Entry) string { return e.Kind + ":" + e.Name }

// parseCursor returns the zero Entry, which comes before all others, for no cursor.
func parseCursor(cursor string) (Entry, error) {
	if cursor == "" {
		return Entry{}, nil
	}
	kind, name, _ := strings.Cut(cursor, ":")
	path, err := names.Parse(name)
	if err != nil || !slices.Contains([]string{KindCatalog, KindNamespace, KindTable, KindView}, kind) {
		return Entry{}, errs.Invalid.Errorf(`after: want the "next" of a page, got %q`, cursor)
	}
	return Entry{Kind: kind, Path: path}, nil
}
