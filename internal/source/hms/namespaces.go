package hms

import (
	"context"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
)

// database returns the database of ns, or errs.NoSuchNamespace.
func (s *Source) database(ctx context.Context, ns names.Namespace) (hive.Database, error) {
	name, ok := databaseName(ns)
	if !ok {
		return nil, catalog.ErrNoNamespace(ns)
	}
	db, err := s.client.Database(ctx, name)
	if err == nil && db.Name() != name {
		return nil, catalog.ErrNoNamespace(ns)
	}
	return db, err
}

// ListNamespaces implements [commit.Store].
func (s *Source) ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error) {
	if len(parent) > 0 {
		_, err := s.database(ctx, parent)
		return catalog.Listing{}, err
	}
	all, err := s.client.Databases(ctx)
	slices.Sort(all)
	return page.Cut(all), err
}

// LoadNamespace implements [commit.Store].
func (s *Source) LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error) {
	db, err := s.database(ctx, ns)
	if err != nil {
		return nil, err
	}
	return propertiesOf(db), nil
}

func (s *session) createNamespace(ctx context.Context, ns names.Namespace, props catalog.Properties) commit.Outcome {
	if len(ns) != 1 {
		return refuse(errs.Invalid.Errorf("namespace %s has %d levels, and a Hive Metastore allows only one", ns, len(ns)))
	}
	if err := checkNewName("namespace", ns[0]); err != nil {
		return refuse(err)
	}
	if err := checkProperties(props); err != nil {
		return refuse(err)
	}
	db := s.withProperties(ctx, hive.NewDatabase(fold(ns[0])), props)

	send := func(db hive.Database) commit.Outcome {
		create := func() error { return s.client.CreateDatabase(ctx, db) }
		return s.write(ctx, create, func(ctx context.Context, failure error) (commit.Outcome, error) {
			now, err := s.client.Database(ctx, db.Name())
			switch {
			case err != nil:
				return nil, err
			case hive.Threw(failure, hive.AlreadyExists), now != nil && !showsSame(now, db):
				return refuse(catalog.ErrNamespaceTaken(ns)), nil
			case now != nil:
				return commit.Applied{}, nil
			}
			return refuse(failure), nil
		})
	}
	outcome := send(db)
	if lacksFileSystem(reasonOf(outcome)) {
		return send(withStandIns(db.WithLocation(""), propertiesOf(db)))
	}
	return outcome
}

// propertiesLock is a name that no table of ours can have. Locking it orders the
// changes that lakegate's processes make to a database, and blocks no table.
const propertiesLock = "lakegate-properties"

func (s *session) updateNamespace(ctx context.Context, ns names.Namespace, set catalog.Properties, remove []string) commit.Outcome {
	if err := checkProperties(set); err != nil {
		return refuse(err)
	}
	db, err := s.database(ctx, ns)
	if err != nil {
		return refuse(err)
	}
	if err := s.acquire(ctx, hive.TableName{Database: db.Name(), Table: propertiesLock}); err != nil {
		return refuse(err)
	}
	if db, err = s.database(ctx, ns); err != nil {
		return refuse(err)
	}

	props := propertiesOf(db)
	for _, key := range remove {
		delete(props, key)
	}
	maps.Copy(props, set)
	next := s.withProperties(ctx, db, props)
	want := propertiesOf(next)
	// Where it is plain that a field cannot take its value, one alter does it all.
	next = next.WithLocation(safeLocation(next.Location(), db.Location(), db.Location()))
	if next.Description() == "" {
		next = next.WithDescription(db.Description())
	}
	next = withStandIns(next, want)

	outcome := s.alterDatabase(ctx, ns, next)
	if !isApplied(outcome) || next.Location() == db.Location() && next.Description() == db.Description() {
		return outcome
	}
	// Hive 2 ignores both fields without a word.
	if db, err = s.database(ctx, ns); err != nil {
		return commit.InDoubt{Cause: err}
	}
	if showsSame(db, next) {
		return outcome
	}
	outcome = s.alterDatabase(ctx, ns, withStandIns(db, want))
	if reason := reasonOf(outcome); reason != nil {
		return commit.InDoubt{Cause: reason} // the other properties are set
	}
	return outcome
}

func (s *session) alterDatabase(ctx context.Context, ns names.Namespace, db hive.Database) commit.Outcome {
	alter := func() error { return s.client.AlterDatabase(ctx, s.lock, db) }
	return s.write(ctx, alter, func(ctx context.Context, failure error) (commit.Outcome, error) {
		now, err := s.client.Database(ctx, db.Name())
		switch {
		case err != nil:
			return nil, err
		case now == nil:
			return refuse(catalog.ErrNoNamespace(ns)), nil
		case showsSame(now, db):
			return commit.Applied{}, nil
		}
		return refuse(failure), nil
	})
}

func (s *session) dropNamespace(ctx context.Context, ns names.Namespace) commit.Outcome {
	db, err := s.database(ctx, ns)
	if err != nil {
		return refuse(err)
	}
	if db.Name() == "default" {
		return refuse(errs.Forbidden.Errorf("a Hive Metastore does not let its default database be dropped"))
	}
	drop := func() error { return s.client.DropDatabase(ctx, db.Name()) }
	return s.write(ctx, drop, func(ctx context.Context, failure error) (commit.Outcome, error) {
		now, err := s.client.Database(ctx, db.Name())
		switch {
		case err != nil:
			return nil, err
		case hive.Threw(failure, hive.InvalidOperation):
			return refuse(catalog.ErrNamespaceNotEmpty(ns)), nil
		case hive.Threw(failure, hive.NoSuchObject):
			return refuse(catalog.ErrNoNamespace(ns)), nil
		case now == nil:
			return commit.Applied{}, nil
		}
		return refuse(failure), nil
	})
}
