package app

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/refresh"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// followRefreshes is called once, with a in force. It serves the process, under whichever App follows.
func (a *App) followRefreshes(ctx context.Context) error {
	const shortestWait, longestWait = 3 * time.Second, 45 * time.Second
	a.refreshes = refresh.New(a.db, refresh.Options{
		Holder: a.ledger.Holder,
		Forget: func(t refresh.Target) {
			if m, err := a.current.Load().mountOf(t.Catalog); err == nil { // configurations differ while replicas are replaced
				m.forget(t.ID)
			}
		},
		ForgetAll: func() {
			for _, m := range a.current.Load().mounts {
				m.forget(names.ID{})
			}
		},
		// Long enough for the lease of a replica that was killed to run out.
		Wait: min(max(3*time.Duration(a.cfg.Commit.Lease), shortestWait), longestWait),
	})
	// The first poll forgets everything, so it comes before anything is served.
	if err := a.refreshes.Poll(ctx); err != nil {
		return err
	}
	a.upkeep.every(a.ledger.Interval(), a.log, "apply refreshes", a.refreshes.Poll)
	a.upkeep.every(10*a.ledger.Interval(), a.log, "drop old refreshes", a.refreshes.Expire)
	return nil
}

// Refresh implements [admin.Gateway].
func (a *App) Refresh(ctx context.Context, name []string) (admin.Refreshed, error) {
	m, err := a.mountOf(name[0])
	if err != nil {
		return admin.Refreshed{}, err
	}
	ids, err := m.covered(ctx, name[1:])
	if err != nil {
		return admin.Refreshed{}, err
	}
	targets := make([]refresh.Target, len(ids))
	for i, id := range ids {
		targets[i] = refresh.Target{Catalog: m.name, ID: id}
	}
	replicas, err := a.refreshes.Send(ctx, targets...)
	return admin.Refreshed{Object: m.object(name[1:]), Replicas: replicas}, err
}

// covered returns the source's names for all that a refresh of a local path must forget.
func (m *mount) covered(ctx context.Context, path names.Namespace) (ids []names.ID, _ error) {
	switch {
	case len(path) == 0:
		return []names.ID{{}}, nil
	case m.source != nil && len(path) > 2:
		return nil, errs.Invalid.Errorf("a name in %s has at most three parts: %[1]s.DATABASE.TABLE", m.name)
	case len(path) > names.MaxLevels+1:
		return nil, errs.Invalid.Errorf("the name's namespace has %d levels, and the limit is %d", len(path)-1, names.MaxLevels)
	}
	if len(path) > 1 {
		table, err := m.resolveEvenHidden(ctx, names.ID{Namespace: path.Parent(), Name: path[len(path)-1]})
		if ids = append(ids, table); err != nil || m.source != nil {
			return ids, err
		}
	}
	// Where namespaces nest, one name can be both a table's and a namespace's.
	namespace, err := m.resolveEvenHidden(ctx, names.ID{Namespace: path})
	if err != nil || m.source != nil {
		return []names.ID{namespace}, err
	}
	return m.appendTree(ctx, ids, namespace.Namespace)
}

// resolveEvenHidden lets a hidden name be refreshed as a missing one is. Forgetting more than is needed does no harm.
func (m *mount) resolveEvenHidden(ctx context.Context, local names.ID) (names.ID, error) {
	id, err := m.resolve(ctx, local)
	if errs.Is(err, errs.NoSuchNamespace) || errs.Is(err, errs.NoSuchTable) {
		return local, nil
	}
	return id, err
}

// appendTree adds ns and every namespace below it, since their scopes do not nest.
func (m *mount) appendTree(ctx context.Context, ids []names.ID, ns names.Namespace) ([]names.ID, error) {
	ids = append(ids, names.ID{Namespace: ns})
	children, err := m.base.ListNamespaces(ctx, ns, catalog.Page{})
	if err != nil && !errs.Is(err, errs.NoSuchNamespace) {
		return nil, err
	}
	for _, child := range children.Names {
		if ids, err = m.appendTree(ctx, ids, ns.Child(child)); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// forget voids what is cached of one of the source's tables or namespaces, or with the zero id, of all.
func (m *mount) forget(id names.ID) {
	switch {
	case len(id.Namespace) == 0:
		m.scope.Invalidate()
	case m.source != nil:
		id = m.source.Fold(id)
		change := hive.Change{Topic: hive.TopicTables, Names: []hive.TableName{{Database: id.Namespace.Key(), Table: id.Name}}}
		if id.Name == "" {
			change.Topic = hive.TopicDatabase
		}
		m.source.Cached().Invalidate(change)
	case id.Name == "":
		m.scope.Child(id.Namespace.Key()).Invalidate()
	default:
		m.scope.Child(id.Namespace.Key()).Child(id.Name).Invalidate()
	}
}
