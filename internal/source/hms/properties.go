package hms

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
)

// Namespace properties that are fields of a database. The others are its parameters.
const (
	propComment   = "comment"
	propOwner     = "hive.metastore.database.owner"
	propOwnerType = "hive.metastore.database.owner-type"
)

// standInPrefix starts the parameter that holds the location or the comment
// when the server will not put it in its field. An empty one means there is none.
const standInPrefix = "lakegate."

var standIns = []string{catalog.LocationProperty, propComment}

// The widths of the server's columns for a database, in characters.
const (
	maxDatabaseKey   = 180
	maxDatabaseValue = 4000
	maxOwner         = 128
)

func propertiesOf(db hive.Database) catalog.Properties {
	props := db.Parameters()
	fields := catalog.Properties{catalog.LocationProperty: db.Location(), propComment: db.Description()}
	fields[propOwner], fields[propOwnerType] = db.Owner()
	for _, key := range standIns {
		if value, ok := props[standInPrefix+key]; ok {
			fields[key] = value
			delete(props, standInPrefix+key)
		}
	}
	// Hadoop shortens file:///a to file:/a, which not every engine reads.
	if path, ok := strings.CutPrefix(fields[catalog.LocationProperty], "file:/"); ok && !strings.HasPrefix(path, "/") {
		fields[catalog.LocationProperty] = "file:///" + path
	}
	for key, value := range fields {
		if value != "" {
			props[key] = value
		}
	}
	return props
}

// withProperties is the inverse of propertiesOf, for a server that takes every field.
func (s *Source) withProperties(ctx context.Context, db hive.Database, props catalog.Properties) hive.Database {
	params := maps.Clone(props)
	for _, key := range []string{catalog.LocationProperty, propComment, propOwner, propOwnerType} {
		delete(params, key)
	}
	return db.WithParameters(params).
		WithLocation(props[catalog.LocationProperty]).
		WithDescription(props[propComment]).
		WithOwner(cmp.Or(props[propOwner], s.client.Owner(ctx)), cmp.Or(props[propOwnerType], "USER"))
}

// withStandIns adds what it takes for db to show the location and comment of want.
func withStandIns(db hive.Database, want catalog.Properties) hive.Database {
	params, shown := db.Parameters(), propertiesOf(db)
	for _, key := range standIns {
		if shown[key] != want[key] {
			params[standInPrefix+key] = want[key]
		}
	}
	return db.WithParameters(params)
}

func showsSame(a, b hive.Database) bool { return maps.Equal(propertiesOf(a), propertiesOf(b)) }

func checkProperties(props catalog.Properties) error {
	for _, key := range slices.Sorted(maps.Keys(props)) {
		value, limit := props[key], maxDatabaseValue
		if key == propOwner {
			limit = maxOwner
		}
		switch {
		case utf8.RuneCountInString(key) > maxDatabaseKey:
			return errs.Invalid.Errorf("property %q: a Hive Metastore allows a key of at most %d characters", key, maxDatabaseKey)
		case utf8.RuneCountInString(value) > limit:
			return errs.Invalid.Errorf("property %q: a Hive Metastore allows a value of at most %d characters", key, limit)
		case key == propOwnerType && !slices.Contains(hive.PrincipalTypes, value):
			return errs.Invalid.Errorf("property %q: %q is not one of %s", key, value, strings.Join(hive.PrincipalTypes, ", "))
		case slices.ContainsFunc(standIns, func(field string) bool { return key == standInPrefix+field }):
			return errs.Invalid.Errorf("property %q: the key is reserved", key)
		}
	}
	return nil
}
