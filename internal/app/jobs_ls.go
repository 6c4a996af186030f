package app

import (
	"context"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// List implements [admin.Keeper].
func (a *App) List(ctx context.Context, name []string, token credential.Secret) (entries []admin.Entry, _ error) {
	if len(name) == 0 {
		for _, m := range a.mounts {
			if a.guardOf(m).Sees(ctx) {
				entries = append(entries, admin.Entry{Object: m.object(nil), Kind: "catalog"})
			}
		}
		return entries, nil
	}
	m, err := a.mountOf(name[0])
	if err != nil {
		return nil, err
	}
	if m.cfg.Session == config.UserSession {
		ctx = catalog.WithUserToken(ctx, token)
	}
	path := names.Namespace(name[1:])
	if a.guardOf(m).Allows(ctx, auth.Read, path...) {
		if entries, err = m.entryAt(ctx, path); err != nil {
			return nil, err
		}
	}
	inside, err := m.entriesIn(ctx, path)
	if errs.Is(err, errs.NotFound) && len(entries) > 0 {
		return entries, nil
	}
	return append(entries, inside...), err
}

// entryAt returns the table or view that has a local path, if one does.
func (m *mount) entryAt(ctx context.Context, path names.Namespace) ([]admin.Entry, error) {
	id, ok := asTable(path)
	if !ok {
		return nil, nil
	}
	for _, kind := range []catalog.Kind{catalog.Table, catalog.View} {
		if err := m.served.Exists(ctx, kind, id); err == nil {
			return m.entries(strings.ToLower(kind.String()), id.Namespace, []string{id.Name}), nil
		} else if !catalog.Absent(err) && !errs.Is(err, errs.Unsupported) {
			return nil, err
		}
	}
	return nil, nil
}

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
	return slices.Concat(m.entries("namespace", ns, children), m.entries("table", ns, tables), m.entries("view", ns, views.Names)), err
}

func (m *mount) entries(kind string, parent names.Namespace, children []string) []admin.Entry {
	entries := make([]admin.Entry, len(children))
	for i, name := range children {
		entries[i] = admin.Entry{Object: m.object(parent.Child(name)), Kind: kind}
	}
	return entries
}
