package native

import (
	"context"
	"crypto/rand"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/state"
)

// How objects.kind is stored.
var (
	storedKinds = map[catalog.Kind]string{catalog.Table: "table", catalog.View: "view"}
	loadedKinds = map[string]catalog.Kind{"table": catalog.Table, "view": catalog.View}
)

// isExpected selects the object that expected describes, and takes the first five values.
const isExpected = `
	namespace_id = (SELECT id FROM namespaces WHERE catalog = $1 AND path = $2)
	AND name = $3 AND identity = $4 AND metadata_location = $5`

func (s *Source) expected(id names.ID, prev commit.Pointer, more ...any) []any {
	return append([]any{s.catalog, id.Namespace.Key(), id.Name, prev.Identity, prev.Location}, more...)
}

// List implements [commit.Store].
func (s *Source) List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error) {
	namespaceID, err := s.namespaceID(ctx, s.db.Read(), ns)
	if err != nil {
		return catalog.Listing{}, err
	}
	return s.list(ctx, page,
		`SELECT name FROM objects WHERE namespace_id = $1 AND kind = $2 AND name > $3 ORDER BY name LIMIT $4`,
		namespaceID, storedKinds[kind])
}

// Load implements [commit.Store].
func (s *Source) Load(ctx context.Context, id names.ID) (commit.Pointer, error) {
	var p commit.Pointer
	var kind string
	_, err := s.db.Read().One(ctx, `
		SELECT kind, identity, metadata_location FROM objects
		WHERE namespace_id = (SELECT id FROM namespaces WHERE catalog = $1 AND path = $2) AND name = $3`,
		[]any{s.catalog, id.Namespace.Key(), id.Name}, &kind, &p.Identity, &p.Location)
	p.Kind = loadedKinds[kind]
	return p, err
}

func (s *Source) swapAll(ctx context.Context, q *state.Queries, swaps []commit.Swap) error {
	for _, swap := range swaps {
		if err := s.swap(ctx, q, swap); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) swap(ctx context.Context, q *state.Queries, swap commit.Swap) error {
	if swap.Prev.Exists() {
		return movedIfNone(q.Exec(ctx, `UPDATE objects SET metadata_location = $6 WHERE `+isExpected,
			s.expected(swap.ID, swap.Prev, swap.Next)...))
	}
	namespaceID, err := s.namespaceID(ctx, q, swap.ID.Namespace)
	if err != nil {
		return err
	}
	return movedIfNone(q.Exec(ctx, `
		INSERT INTO objects (namespace_id, name, kind, identity, metadata_location)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		namespaceID, swap.ID.Name, storedKinds[swap.Kind], rand.Text(), swap.Next))
}

func (s *Source) rename(ctx context.Context, q *state.Queries, from, to names.ID, prev commit.Pointer) error {
	namespaceID, err := s.namespaceID(ctx, q, to.Namespace)
	if err != nil {
		return err
	}
	return movedIfNone(q.Exec(ctx, `
			UPDATE objects SET namespace_id = $6, name = $7 WHERE `+isExpected+`
			AND NOT EXISTS (SELECT 1 FROM objects WHERE namespace_id = $6 AND name = $7)`,
		s.expected(from, prev, namespaceID, to.Name)...))
}

func (s *Source) drop(ctx context.Context, q *state.Queries, id names.ID, prev commit.Pointer) error {
	return movedIfNone(q.Exec(ctx, `DELETE FROM objects WHERE `+isExpected, s.expected(id, prev)...))
}

func movedIfNone(changed int64, err error) error {
	if err == nil && changed == 0 {
		return commit.ErrMoved
	}
	return err
}
