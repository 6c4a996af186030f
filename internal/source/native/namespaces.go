package native

import (
	"context"
	"maps"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/state"
)

// ListNamespaces implements [commit.Store].
func (s *Source) ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error) {
	if len(parent) == 0 {
		return s.list(ctx, page,
			`SELECT name FROM namespaces WHERE parent_id IS NULL AND catalog = $1 AND name > $2 ORDER BY name LIMIT $3`,
			s.catalog)
	}
	parentID, err := s.namespaceID(ctx, s.db.Read(), parent)
	if err != nil {
		return catalog.Listing{}, err
	}
	return s.list(ctx, page,
		`SELECT name FROM namespaces WHERE parent_id = $1 AND catalog = $2 AND name > $3 ORDER BY name LIMIT $4`,
		parentID, s.catalog)
}

// LoadNamespace implements [commit.Store].
func (s *Source) LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error) {
	return s.properties(ctx, s.db.Read(), ns)
}

// createNamespace creates missing parents too.
func (s *Source) createNamespace(ctx context.Context, q *state.Queries, ns names.Namespace, props catalog.Properties) error {
	for depth := 1; depth <= len(ns); depth++ {
		path := ns[:depth]
		added, err := q.Exec(ctx, `
				INSERT INTO namespaces (catalog, path, parent_id, name, properties)
				VALUES ($1, $2, (SELECT id FROM namespaces WHERE catalog = $1 AND path = $3), $4, '{}')
				ON CONFLICT DO NOTHING`,
			s.catalog, path.Key(), path.Parent().Key(), path[depth-1])
		if err != nil {
			return err
		}
		if added == 0 && depth == len(ns) {
			return catalog.ErrNamespaceTaken(ns)
		}
	}
	return s.setProperties(ctx, q, ns, props)
}

func (s *Source) updateNamespace(ctx context.Context, q *state.Queries, ns names.Namespace, set catalog.Properties, remove []string) error {
	props, err := s.properties(ctx, q, ns)
	if err != nil {
		return err
	}
	for _, key := range remove {
		delete(props, key)
	}
	maps.Copy(props, set)
	return s.setProperties(ctx, q, ns, props)
}

func (s *Source) dropNamespace(ctx context.Context, q *state.Queries, ns names.Namespace) error {
	id, err := s.namespaceID(ctx, q, ns)
	if err != nil {
		return err
	}
	dropped, err := q.Exec(ctx, `
			DELETE FROM namespaces WHERE id = $1
			AND NOT EXISTS (SELECT 1 FROM namespaces WHERE parent_id = $1)
			AND NOT EXISTS (SELECT 1 FROM objects WHERE namespace_id = $1)`, id)
	if err == nil && dropped == 0 {
		return catalog.ErrNamespaceNotEmpty(ns)
	}
	return err
}

func (s *Source) namespaceID(ctx context.Context, q *state.Queries, ns names.Namespace) (id int64, err error) {
	found, err := q.One(ctx, `SELECT id FROM namespaces WHERE catalog = $1 AND path = $2`, []any{s.catalog, ns.Key()}, &id)
	if err == nil && !found {
		err = catalog.ErrNoNamespace(ns)
	}
	return id, err
}

func (s *Source) properties(ctx context.Context, q *state.Queries, ns names.Namespace) (catalog.Properties, error) {
	var encoded []byte
	found, err := q.One(ctx, `SELECT properties FROM namespaces WHERE catalog = $1 AND path = $2`, []any{s.catalog, ns.Key()}, &encoded)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, catalog.ErrNoNamespace(ns)
	}
	props := catalog.Properties{}
	if err := json.Unmarshal(encoded, &props); err != nil {
		return nil, errs.Corrupt.Errorf("the stored properties of namespace %s: %w", ns, err)
	}
	return props, nil
}

func (s *Source) setProperties(ctx context.Context, q *state.Queries, ns names.Namespace, props catalog.Properties) error {
	encoded, err := json.Marshal(props)
	if err != nil {
		return errs.Invalid.Errorf("properties: %w", err)
	}
	_, err = q.Exec(ctx, `UPDATE namespaces SET properties = $1 WHERE catalog = $2 AND path = $3`, string(encoded), s.catalog, ns.Key())
	return err
}
