package hive

import (
	"slices"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Database is a view of the metastore's object, like [Table]. An empty string unsets a field.
type Database wire.Struct

const (
	databaseName        = 1
	databaseDescription = 2
	databaseLocation    = 3
	databaseParameters  = 4
	databaseOwner       = 6
	databaseOwnerType   = 7
)

// PrincipalTypes are the kinds of owner, in the order of their numbers from 1.
var PrincipalTypes = []string{"USER", "ROLE", "GROUP"}

// NewDatabase returns a database with only a name.
func NewDatabase(name string) Database { return Database{{ID: databaseName, Value: wire.String(name)}} }

// Name returns the database's name.
func (d Database) Name() string { return wire.Struct(d).Text(databaseName) }

// Description returns what SQL calls the comment.
func (d Database) Description() string { return wire.Struct(d).Text(databaseDescription) }

// WithDescription sets the description.
func (d Database) WithDescription(text string) Database {
	return Database(withOptional(wire.Struct(d), databaseDescription, text))
}

// Location returns the database's folder.
func (d Database) Location() string { return wire.Struct(d).Text(databaseLocation) }

// WithLocation sets the folder. Without one, the server chooses it for a new database.
func (d Database) WithLocation(location string) Database {
	return Database(withOptional(wire.Struct(d), databaseLocation, location))
}

// Parameters returns a map that the caller may change.
func (d Database) Parameters() map[string]string {
	return wire.Get[wire.Map](wire.Struct(d), databaseParameters).Strings()
}

// WithParameters replaces all of the parameters.
func (d Database) WithParameters(params map[string]string) Database {
	return Database(wire.Struct(d).With(databaseParameters, wire.StringMap(params)))
}

// Owner returns the owner, and which of the [PrincipalTypes] it is.
func (d Database) Owner() (name, principalType string) {
	if n := int(wire.Get[wire.I32](wire.Struct(d), databaseOwnerType)); n >= 1 && n <= len(PrincipalTypes) {
		principalType = PrincipalTypes[n-1]
	}
	return wire.Struct(d).Text(databaseOwner), principalType
}

// WithOwner sets the owner.
func (d Database) WithOwner(name, principalType string) Database {
	s := withOptional(wire.Struct(d), databaseOwner, name).Without(databaseOwnerType)
	if i := slices.Index(PrincipalTypes, principalType); i >= 0 {
		s = s.With(databaseOwnerType, wire.I32(i+1))
	}
	return Database(s)
}
