package app

import (
	"context"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/named"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/internal/source/hms"
)

// Files implements [admin.Gateway].
func (a *App) Files(ctx context.Context, name []string, partition string) (admin.Files, error) {
	m, err := a.mountOf(name[0])
	switch {
	case err != nil:
		return admin.Files{}, err
	case m.source == nil:
		return admin.Files{}, errs.Unsupported.Errorf("catalog %s is %s, and only a metastore has Hive tables whose files can be listed", m.name, m.cfg.Type)
	case len(name) != 3:
		return admin.Files{}, errs.Invalid.Errorf("%s is not the name of a table: want %s.DATABASE.TABLE", names.Format(name...), m.name)
	}
	query := hms.FilesQuery{Local: names.ID{Namespace: name[1:2], Name: name[2]}, Partition: partition, Storage: m.files}
	if query.Table, err = m.resolve(ctx, query.Local); err != nil {
		return admin.Files{}, err
	}
	folders, err := m.source.Cached().Files(ctx, query)
	if err != nil {
		return admin.Files{}, err
	}
	reply := admin.Files{Object: m.object(name[1:])}
	for _, folder := range folders {
		for _, f := range folder.Files {
			reply.Files = append(reply.Files, admin.File{Partition: folder.Partition, Location: f.Location, Size: f.Size, Modified: f.Modified})
		}
	}
	return reply, nil
}

func (a *App) mountOf(name string) (*mount, error) {
	known := make([]string, len(a.mounts))
	for i, m := range a.mounts {
		if m.name == name {
			return m, nil
		}
		known[i] = m.name
	}
	return nil, errs.NoSuchCatalog.Errorf("no catalog is called %q: a name starts with one of %s", name, strings.Join(known, ", "))
}

// object describes what has the local path in the catalog.
func (m *mount) object(path []string) admin.Object {
	keys := make([]string, len(path))
	for i, part := range path {
		keys[i] = m.rule.Key(part)
	}
	return admin.Object{Name: names.Format(slices.Concat([]string{m.name}, path)...), ID: names.ObjectID(m.name, keys...)}
}

// resolve is [named.Resolve] for a name that a table of any format may have.
func (m *mount) resolve(ctx context.Context, local names.ID) (names.ID, error) {
	if m.source == nil {
		return named.Resolve(ctx, m.base, m.rule, local)
	}
	return named.Resolve(ctx, withHiveTables{m.commits, m.source.Cached()}, m.rule, local)
}

// withHiveTables counts a name as taken whatever the metastore holds under it.
type withHiveTables struct {
	catalog.Catalog
	source *hms.Cached
}

func (c withHiveTables) Exists(ctx context.Context, kind catalog.Kind, id names.ID) error {
	if p, err := c.source.Load(ctx, id); err != nil || p.Kind == catalog.Foreign {
		return err
	}
	return c.Catalog.Exists(ctx, kind, id)
}
