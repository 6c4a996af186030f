package named

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// A resolver finds the source's names for local ones. It remembers nothing,
// since writers may go around it.
type resolver struct {
	source catalog.Catalog
	rule   *names.Rule
}

// kinds share one set of names, so a table can collide with a view.
var kinds = []catalog.Kind{catalog.Table, catalog.View}

// errHidden never leaves the package: each caller words it for its request.
var errHidden = errors.New("hidden")

func ifHidden(err, instead error) error {
	if errors.Is(err, errHidden) {
		return instead
	}
	return err
}

// errCannotName says the same whether or not the source has such an object.
func errCannotName(local fmt.Stringer) error {
	return errs.Forbidden.Errorf("nothing can be called %s in this catalog: "+
		"its include_databases, exclude_databases, include_tables or rename hides that name", local)
}

// namespace resolves a namespace that should exist.
func (r resolver) namespace(ctx context.Context, local names.Namespace) (names.Namespace, error) {
	ns, err := r.levels(ctx, local)
	if err != nil {
		return nil, ifHidden(err, catalog.ErrNoNamespace(local))
	}
	return ns, nil
}

// object resolves a table or view that should exist.
func (r resolver) object(ctx context.Context, kind catalog.Kind, local names.ID) (id names.ID, err error) {
	if id.Namespace, err = r.levels(ctx, local.Namespace); err == nil {
		id.Name, err = r.name(ctx, id.Namespace, local.Name)
	}
	if err != nil {
		return names.ID{}, ifHidden(err, kind.ErrMissing(local))
	}
	return id, nil
}

// newObject resolves the name that a table or view is to get. If something
// has it already, the result is that, and the source will refuse.
func (r resolver) newObject(ctx context.Context, local names.ID) (id names.ID, err error) {
	if id.Namespace, err = r.namespace(ctx, local.Namespace); err == nil {
		id.Name, err = r.name(ctx, id.Namespace, local.Name)
	}
	if err != nil {
		return names.ID{}, ifHidden(err, errCannotName(local))
	}
	return id, nil
}

func (r resolver) levels(ctx context.Context, local names.Namespace) (names.Namespace, error) {
	ns := make(names.Namespace, 0, len(local))
	for _, level := range local {
		name, err := r.pick(r.rule.Namespaces(ns), level,
			func() ([]string, error) { return all(r.source.ListNamespaces(ctx, ns, catalog.Page{})) },
			func(rival string) (bool, error) {
				_, err := r.source.LoadNamespace(ctx, ns.Child(rival))
				return err == nil, unlessMissing(err)
			})
		if err != nil {
			return nil, err
		}
		ns = append(ns, name)
	}
	return ns, nil
}

// name resolves a table or view in the source's namespace.
func (r resolver) name(ctx context.Context, ns names.Namespace, local string) (string, error) {
	return r.pick(r.rule.Tables(ns), local,
		func() ([]string, error) {
			byKind, err := r.objects(ctx, ns)
			return slices.Concat(byKind[catalog.Table], byKind[catalog.View]), err
		},
		func(rival string) (bool, error) {
			for _, kind := range kinds {
				if err := r.source.Exists(ctx, kind, names.ID{Namespace: ns, Name: rival}); !catalog.Absent(err) {
					return err == nil, err
				}
			}
			return false, nil
		})
}

// pick resolves one name, and asks the source no more than the rule needs.
func (r resolver) pick(scope names.Scope, local string, list func() ([]string, error), exists func(string) (bool, error)) (string, error) {
	origin := scope.Source(local)
	switch {
	case r.rule.NeedsListing():
		listed, err := list()
		if unlessMissing(err) != nil {
			return "", err
		}
		if name, found, err := scope.Find(local, listed); found || err != nil {
			return name, err
		}
	case origin.Rival != "":
		if collides, err := exists(origin.Rival); err != nil {
			return "", err
		} else if collides {
			return "", scope.Collision(local, origin.Name, origin.Rival)
		}
	}
	if !origin.Visible {
		return "", errHidden
	}
	return origin.Name, nil
}

// objects lists the source's namespace.
func (r resolver) objects(ctx context.Context, ns names.Namespace) (byKind map[catalog.Kind][]string, err error) {
	byKind = map[catalog.Kind][]string{}
	for _, kind := range kinds {
		if byKind[kind], err = all(r.source.List(ctx, kind, ns, catalog.Page{})); err != nil {
			return nil, err
		}
	}
	return byKind, nil
}

func all(listing catalog.Listing, err error) ([]string, error) { return listing.Names, err }

func unlessMissing(err error) error {
	if catalog.Absent(err) {
		return nil
	}
	return err
}
