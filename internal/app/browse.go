package app

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/admin"
)

func (a *App) browseRoutes() []admin.Route {
	return admin.BrowseRoutes(func(token credential.Secret) admin.Browser { return browser{a, token} }, a.access.guard)
}

// browser implements [admin.Browser] on the catalogs as they are served.
type browser struct {
	app   *App
	token credential.Secret // the caller's
}

// enter returns the catalog that a name starts with, and the context in which to call it.
func (b browser) enter(ctx context.Context, name []string) (context.Context, *mount, error) {
	m, err := b.app.mountOf(name[0])
	if err == nil && m.cfg.Session == config.UserSession {
		ctx = catalog.WithUserToken(ctx, b.token)
	}
	return ctx, m, err
}

func (b browser) Contents(ctx context.Context, name []string) (entries []admin.Entry, _ error) {
	if len(name) == 0 {
		for _, m := range b.app.mounts {
			if b.app.guardOf(m).Sees(ctx) {
				entries = append(entries, m.entry(admin.KindCatalog, nil))
			}
		}
		return entries, nil
	}
	ctx, m, err := b.enter(ctx, name)
	if err != nil {
		return nil, err
	}
	return m.entriesIn(ctx, name[1:])
}

func (b browser) Find(ctx context.Context, name []string) (admin.Entry, error) {
	if len(name) == 0 {
		return admin.Entry{}, nil
	}
	ctx, m, err := b.enter(ctx, name)
	id, ok := asTable(name[1:])
	if err != nil || !ok || !b.app.guardOf(m).Allows(ctx, auth.Read, name[1:]...) {
		return admin.Entry{}, err
	}
	return m.either(name[1:], func(kind catalog.Kind) error { return m.served.Exists(ctx, kind, id) })
}

func (b browser) Load(ctx context.Context, name []string) (entry admin.Entry, loaded catalog.Loaded, _ error) {
	ctx, m, err := b.enter(ctx, name)
	if err != nil {
		return entry, loaded, err
	}
	id, ok := asTable(name[1:])
	if !ok {
		return entry, loaded, errs.Invalid.Errorf("%s is not the name of a table: want %s.NAMESPACE.TABLE", names.Format(name...), m.name)
	}
	entry, err = m.either(name[1:], func(kind catalog.Kind) (err error) {
		if kind == catalog.View {
			loaded, err = m.served.LoadView(ctx, id)
		} else {
			loaded, err = m.served.LoadTable(ctx, id, catalog.AllSnapshots)
		}
		return err
	})
	if err == nil && entry.Kind == "" {
		err = errs.NoSuchTable.Errorf("no Iceberg table or view is called %s", names.Format(name...))
	}
	return entry, loaded, err
}

// either asks for a local path as a table, and then as a view. It returns the zero Entry if it is neither.
func (m *mount) either(path []string, ask func(catalog.Kind) error) (admin.Entry, error) {
	kind, err := admin.KindTable, ask(catalog.Table)
	if lacking(err) {
		kind, err = admin.KindView, ask(catalog.View)
	}
	if lacking(err) {
		return admin.Entry{}, nil
	}
	return m.entry(kind, path), err
}

// lacking allows for an upstream that has no views.
func lacking(err error) bool { return catalog.Absent(err) || errs.Is(err, errs.Unsupported) }

func (m *mount) entriesIn(ctx context.Context, ns names.Namespace) ([]admin.Entry, error) {
	features, err := m.served.Features(ctx)
	if err != nil {
		return nil, err
	} else if !mayBeNamespace(ns, features) {
		return nil, m.errNothingAt(ns)
	}
	children, tables, err := contentsOf(ctx, m.served, features, ns)
	var views catalog.Listing
	if err == nil && len(ns) > 0 {
		if views, err = m.served.List(ctx, catalog.View, ns, catalog.Page{}); errs.Is(err, errs.Unsupported) {
			err = nil // an upstream need not have views
		}
	}
	if catalog.Absent(err) {
		return nil, m.errNothingAt(ns)
	}
	return slices.Concat(m.entries(admin.KindNamespace, ns, children), m.entries(admin.KindTable, ns, tables), m.entries(admin.KindView, ns, views.Names)), err
}

func (m *mount) entries(kind string, parent names.Namespace, children []string) []admin.Entry {
	entries := make([]admin.Entry, len(children))
	for i, name := range children {
		entries[i] = m.entry(kind, parent.Child(name))
	}
	return entries
}

func (m *mount) entry(kind string, path []string) admin.Entry {
	return admin.Entry{Object: m.object(path), Kind: kind, Path: slices.Concat([]string{m.name}, path)}
}
