// Package native keeps a catalog's namespaces and pointers in lakegate's own database.
package native

import (
	"context"
	"math"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/state"
)

// Source is one catalog's part of the state database. Each write is one
// transaction, so every swap is conditional and a set of them is atomic.
type Source struct {
	db      *state.DB
	catalog string
}

var _ commit.Store = (*Source)(nil)

// New returns the source that db holds under the name catalog.
func New(db *state.DB, catalog string) *Source { return &Source{db: db, catalog: catalog} }

// Features implements [commit.Store].
func (*Source) Features() catalog.Features {
	return catalog.Features{NestedNamespaces: true, MultiTableTransactions: true}
}

// Fold implements [commit.Store]. Names are case-sensitive.
func (*Source) Fold(id names.ID) names.ID { return id }

// list runs a query of names whose last two values are the name to start after and a limit.
func (s *Source) list(ctx context.Context, page catalog.Page, query string, args ...any) (catalog.Listing, error) {
	limit := math.MaxInt
	if page.Size > 0 && page.Size < limit {
		limit = page.Size + 1
	}
	var name string
	var found []string
	err := s.db.Read().Each(ctx, query, append(args, page.After, limit), []any{&name}, func() { found = append(found, name) })
	if err != nil {
		return catalog.Listing{}, err
	}
	return page.Cut(found), nil
}
