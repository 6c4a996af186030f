package app

import (
	"context"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// Dropped implements [admin.Keeper].
func (a *App) Dropped(ctx context.Context, name []string) (list []admin.DroppedTable, _ error) {
	mounts, path := a.mounts, name
	if len(name) > 0 {
		m, err := a.mountOf(name[0])
		if err != nil {
			return nil, err
		}
		mounts, path = []*mount{m}, name[1:]
	}
	for _, m := range mounts {
		tables, err := m.recycler.Dropped(ctx)
		if err != nil {
			return nil, err
		}
		for _, t := range tables {
			if local, visible := m.rule.LocalID(t.Name); visible && m.covers(path, guard.Path(local)) {
				list = append(list, admin.DroppedTable{
					Name: m.object(guard.Path(local)).Name, UUID: t.UUID, State: string(t.State), Purge: t.Purge,
					MetadataLocation: t.MetadataLocation, DroppedAt: t.Dropped.UTC(), KeptUntil: t.Until.UTC(),
				})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b admin.DroppedTable) int { return b.DroppedAt.Compare(a.DroppedAt) })
	return list, nil
}

// Undrop implements [admin.Keeper].
func (a *App) Undrop(ctx context.Context, name []string, uuid string, as []string) (admin.Undropped, error) {
	m, err := a.mountOf(name[0])
	if err != nil {
		return admin.Undropped{}, err
	}
	if m.cfg.ReadOnly {
		return admin.Undropped{}, m.errReadOnly()
	}
	from, isTable := asTable(name[1:])
	to, ok := asTable(as[1:])
	if !isTable || !ok || as[0] != m.name {
		return admin.Undropped{}, errs.Invalid.Errorf("a table comes back in its own catalog: want names such as %s.NAMESPACE.TABLE", m.name)
	}
	t, err := a.findDropped(ctx, m, from, uuid)
	if err != nil {
		return admin.Undropped{}, err
	}
	source, err := m.resolve(ctx, to) // which is its holder's, in whatever case, if the name is taken
	if err != nil {
		return admin.Undropped{}, err
	}
	if slices.Equal(name, as) && source.Name != t.Name.Name {
		if holder, err := m.inventory.Holding(ctx, source); err != nil {
			return admin.Undropped{}, err
		} else if holder.Kind == 0 {
			source.Name = t.Name.Name // its own spelling, which a local name may not show
		}
	}
	loaded, err := m.recycler.Undrop(ctx, t.Name, t.UUID, source)
	return admin.Undropped{Object: m.object(as[1:]), MetadataLocation: loaded.MetadataLocation}, err
}

// findDropped returns the table that had a local name last or, if uuid is not empty, the one with that.
func (a *App) findDropped(ctx context.Context, m *mount, name names.ID, uuid string) (dropped.Table, error) {
	tables, err := m.recycler.Dropped(ctx)
	if err != nil {
		return dropped.Table{}, err
	}
	wanted := m.object(guard.Path(name))
	for _, t := range tables {
		local, visible := m.rule.LocalID(t.Name)
		if visible && m.object(guard.Path(local)).ID == wanted.ID && (uuid == "" || strings.EqualFold(uuid, t.UUID)) {
			return t, nil
		}
	}
	if uuid != "" {
		wanted.Name += " with the id " + names.Format(uuid)
	}
	return dropped.Table{}, errs.NotFound.Errorf("no dropped table %s is kept: 'lakegate ls --dropped' lists those that are", wanted.Name)
}
