// Package catalog defines the contract between the front doors and the sources.
package catalog

import (
	"context"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// Catalog has the shape of the Iceberg REST protocol. It is safe for
// concurrent use, and expects names that have been validated.
//
// Every error has an errs.Kind. A write that fails with errs.OutcomeUnknown
// may have been applied; a write that fails in any other way was not. A
// failure to reach the source is never reported as an absence.
type Catalog interface {
	Namespaces
	Objects
	Tables
	Views

	// Features says what this catalog can do beyond the common ground.
	Features(ctx context.Context) (Features, error)
}

// Features are the abilities in which catalogs differ.
type Features struct {
	NestedNamespaces       bool
	MultiTableTransactions bool
	// Vending says that a table may come with an [Access].
	Vending bool
	// Lacks are the endpoints, as the REST specification writes them, that an upstream does not serve.
	Lacks []string
}

// Namespaces manages a catalog's namespaces.
type Namespaces interface {
	// ListNamespaces returns the last levels of parent's direct children.
	ListNamespaces(ctx context.Context, parent names.Namespace, page Page) (Listing, error)
	// CreateNamespace returns props with the "location" that the namespace got.
	CreateNamespace(ctx context.Context, ns names.Namespace, props Properties) (Properties, error)
	// LoadNamespace returns the properties, which always include "location".
	LoadNamespace(ctx context.Context, ns names.Namespace) (Properties, error)
	// UpdateNamespace returns those keys of remove that were present.
	UpdateNamespace(ctx context.Context, ns names.Namespace, set Properties, remove []string) (removed []string, err error)
	// DropNamespace refuses a namespace that holds anything, Iceberg's or not.
	DropNamespace(ctx context.Context, ns names.Namespace) error
}

// Objects is what tables and views have in common. They share one set of
// names, but an object of one kind answers as missing when asked for as another.
type Objects interface {
	List(ctx context.Context, kind Kind, ns names.Namespace, page Page) (Listing, error)
	// Exists returns nil if the object exists, without reading its metadata.
	Exists(ctx context.Context, kind Kind, id names.ID) error
	// LoadVersion returns what an earlier call returned with that metadata location.
	LoadVersion(ctx context.Context, kind Kind, metadataLocation string) (Loaded, error)
	// Register adopts a metadata file as it is. A failure never deletes it.
	Register(ctx context.Context, kind Kind, id names.ID, metadataLocation string, overwrite bool) (Loaded, error)
	Rename(ctx context.Context, kind Kind, from, to names.ID) error
	// Drop forgets the object and leaves its files.
	Drop(ctx context.Context, kind Kind, id names.ID) error
}

// Tables manages Iceberg tables.
type Tables interface {
	CreateTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (Loaded, error)
	// StageTable returns the metadata that CreateTable would write, and stores nothing.
	StageTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (Loaded, error)
	LoadTable(ctx context.Context, id names.ID, snapshots Snapshots) (Loaded, error)
	// CommitTables applies all of the commits or none, and returns the tables in the same order.
	CommitTables(ctx context.Context, commits []TableCommit) ([]Loaded, error)
	// PurgeTable drops the table, and has its files deleted later if this layer or one below can.
	PurgeTable(ctx context.Context, id names.ID) error
	// UnregisterTable drops the table and returns its last state, which no commit follows.
	UnregisterTable(ctx context.Context, id names.ID) (Loaded, error)
}

// Views manages Iceberg views.
type Views interface {
	CreateView(ctx context.Context, id names.ID, def iceberg.ViewDefinition) (Loaded, error)
	LoadView(ctx context.Context, id names.ID) (Loaded, error)
	CommitView(ctx context.Context, id names.ID, change iceberg.ViewChange) (Loaded, error)
}

// Properties are a namespace's keys and values.
type Properties = map[string]string

// LocationProperty is the namespace property under which new tables are placed.
const LocationProperty = "location"

// TableCommit is a change to one table.
type TableCommit struct {
	ID     names.ID
	Change iceberg.TableChange
}

// Snapshots selects the snapshots that a load returns.
type Snapshots uint8

// The selections.
const (
	AllSnapshots        Snapshots = iota
	ReferencedSnapshots           // only the heads of branches and tags
)

// Loaded is one version of a table or view, ready to send.
type Loaded struct {
	MetadataLocation string // empty for a staged table
	Metadata         []byte // JSON, shared between callers: never modify it
	ETag             string // quoted; empty for a staged table
	// Access is set only under a [Delegation]. It is this caller's, and is never cached with the rest.
	Access *Access
}

// ETagOf returns the tag of a version. Its content counts too: a table that is dropped and made again may reuse a path.
func ETagOf(metadataLocation string, metadata []byte) string {
	return fmt.Sprintf(`"%016x%016x"`, xxhash.Sum64String(metadataLocation), xxhash.Sum64(metadata))
}
