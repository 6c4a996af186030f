package commit

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// Store maps names to metadata files. It never opens one.
//
// Every call goes to the source and ends within the store's own timeouts, even
// if ctx never does. A write is sent at most once. Errors use the constructors
// in package catalog where one fits; a source that cannot be reached is
// errs.Unavailable.
type Store interface {
	Features() catalog.Features
	// Fold returns the spelling that id shares with every other name of the same object.
	Fold(id names.ID) names.ID

	ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error)
	// LoadNamespace returns a map that the caller may change.
	LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error)
	CreateNamespace(ctx context.Context, ns names.Namespace, props catalog.Properties) Outcome
	// UpdateNamespace leaves alone the keys that it is not given.
	UpdateNamespace(ctx context.Context, ns names.Namespace, set catalog.Properties, remove []string) Outcome
	DropNamespace(ctx context.Context, ns names.Namespace) Outcome

	// List is errs.NoSuchNamespace if ns is missing.
	List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error)
	// Load returns whatever holds the name: the zero Pointer if nothing does,
	// or if the namespace is missing.
	Load(ctx context.Context, id names.ID) (Pointer, error)

	// Swap applies all of the swaps or none. There are several only under
	// Features.MultiTableTransactions. It, Rename and Drop are Refused with
	// [ErrMoved] if a name does not hold the expected pointer.
	Swap(ctx context.Context, swaps []Swap) Outcome
	// Rename gives the object at from, which holds prev, the free name to.
	// A target that is taken is also ErrMoved.
	Rename(ctx context.Context, from, to names.ID, prev Pointer) Outcome
	// Drop frees a name that holds prev. No file may be deleted, by the source either.
	Drop(ctx context.Context, id names.ID, prev Pointer) Outcome
}

// Pointer is what a name holds. The zero Pointer is a free name.
type Pointer struct {
	Kind     catalog.Kind
	Location string // of the metadata file; empty for catalog.Foreign
	// Identity tells this object from any other that had its name or its
	// metadata path. Commits and renames do not change it.
	Identity string
}

// Exists reports whether anything holds the name.
func (p Pointer) Exists() bool { return p.Kind != 0 }

// Swap points a name at a metadata file, if the name still holds Prev.
type Swap struct {
	ID   names.ID
	Kind catalog.Kind
	Prev Pointer // zero to create the object
	Next string  // Prev.Location to assert, within a transaction, that nothing moved

	// Base and Metadata are the contents of Prev.Location and Next, for a
	// store that mirrors parts of them. Base is nil unless Metadata was
	// built on it: on a create, and on a register that overwrites.
	Base, Metadata iceberg.Metadata
}
