package app

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/named"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
)

// targetsUnder returns the visible Iceberg tables that a local path names.
// Where a table and a namespace share it, it is the table's: the narrower reading.
func (m *mount) targetsUnder(ctx context.Context, path names.Namespace) ([]jobs.Target, error) {
	shown := named.Wrap(m.base, m.rule)
	features, err := shown.Features(ctx)
	if err != nil {
		return nil, err
	}
	if id, ok := asTable(path); ok {
		if err := shown.Exists(ctx, catalog.Table, id); err == nil {
			return []jobs.Target{m.target(id)}, nil
		} else if !catalog.Absent(err) {
			return nil, err
		}
	}
	if !mayBeNamespace(path, features) {
		return nil, m.errNothingAt(path)
	}

	var targets []jobs.Target
	for todo := []names.Namespace{path}; len(todo) > 0; todo = todo[1:] {
		ns := todo[0]
		children, tables, err := contentsOf(ctx, shown, features, ns)
		switch {
		case catalog.Absent(err) && len(ns) == len(path):
			return nil, m.errNothingAt(path)
		case catalog.Absent(err): // dropped since its parent was listed
		case err != nil:
			return nil, err
		}
		for _, name := range tables {
			targets = append(targets, m.target(names.ID{Namespace: ns, Name: name}))
		}
		for _, name := range children {
			todo = append(todo, ns.Child(name))
		}
	}
	return targets, nil
}

func (m *mount) target(local names.ID) jobs.Target {
	return jobs.Target{Catalog: m.name, ID: local, Key: m.object(guard.Path(local)).ID}
}

// contentsOf lists what is directly in a namespace, or in the catalog.
func contentsOf(ctx context.Context, c catalog.Catalog, features catalog.Features, ns names.Namespace) (children, tables []string, _ error) {
	var namespaces, listing catalog.Listing
	var err error
	if len(ns) == 0 || features.NestedNamespaces {
		namespaces, err = c.ListNamespaces(ctx, ns, catalog.Page{})
	}
	if len(ns) > 0 && err == nil {
		listing, err = c.List(ctx, catalog.Table, ns, catalog.Page{})
	}
	return namespaces.Names, listing.Names, err
}

// asTable reads a path as a table's name, if it can be one.
func asTable(path names.Namespace) (names.ID, bool) {
	if len(path) < 2 {
		return names.ID{}, false
	}
	id := names.ID{Namespace: path.Parent(), Name: path[len(path)-1]}
	return id, id.Validate("name") == nil
}

func mayBeNamespace(path names.Namespace, features catalog.Features) bool {
	return len(path) == 0 || path.Validate("name") == nil && (len(path) == 1 || features.NestedNamespaces)
}

func (m *mount) errNothingAt(path []string) error {
	return errs.NotFound.Errorf("no namespace or Iceberg table is called %s", m.object(path).Name)
}

// covers reports whether a local path is prefix, or is under it.
func (m *mount) covers(prefix, path []string) bool {
	return len(prefix) <= len(path) && slices.EqualFunc(prefix, path[:len(prefix)], func(a, b string) bool { return m.rule.Key(a) == m.rule.Key(b) })
}
