package commit

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/names"
)

// Store maps names to metadata files. It never opens one.
//
// Every call goes to the source and ends within the store's own timeouts, even
// if ctx never does. Errors use the constructors in package catalog where one
// fits; a source that cannot be reached is errs.Unavailable.
type Store interface {
	Reader
	Features() catalog.Features
	// Fold returns the spelling that id shares with every other name of the same object.
	Fold(id names.ID) names.ID

	// Survey returns all that the store holds, and does not miss what is renamed once meanwhile.
	Survey(ctx context.Context, depth catalog.Depth) ([]Surveyed, error)

	// Conditional reports whether the source itself checks what w expects as
	// it applies w, so that a copy which arrives late can overwrite nothing.
	Conditional(w Write) bool
	// Begin returns a session for one write and its settling. It makes no call.
	Begin(lease Lease) Session
	// ReleaseLocks frees what the sessions of the given holders left locked.
	ReleaseLocks(ctx context.Context, holders []string) error
}

// Reader is the part of a [Store] that a cache can stand in for.
type Reader interface {
	ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error)
	// LoadNamespace returns a map that the caller may change.
	LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error)
	// List is errs.NoSuchNamespace if ns is missing.
	List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error)
	// Load returns whatever holds the name: the zero Pointer if nothing does,
	// or if the namespace is missing.
	Load(ctx context.Context, id names.ID) (Pointer, error)
}

// Lease is the right of one process to write.
type Lease struct {
	Holder string // whose name the session's locks bear
	// BeforeSend is called last thing before anything is changed. If it fails,
	// nothing is sent, and its error is the reason for the refusal.
	BeforeSend func(context.Context) error
}

// Session holds the locks that it takes until it ends. It is for one goroutine.
type Session interface {
	// Send sends w, once. It is Refused with [ErrMoved] if a name does not hold
	// the expected pointer, or a rename's target is taken.
	Send(ctx context.Context, w Write) Outcome
	// Recall says how an earlier Send of w ended, in any session, if the store
	// keeps a record. Otherwise it is InDoubt, and it makes sure that no writer
	// which has not seen w can overwrite it between now and End: only then
	// does a Load that shows w prove anything.
	Recall(ctx context.Context, w Write) (Outcome, error)
	// End releases the locks, in the background if it cannot at once.
	End(ctx context.Context)
}

// Pointer is what a name holds. The zero Pointer is a free name.
type Pointer struct {
	Kind     catalog.Kind `json:"kind"`
	Location string       `json:"location"` // of the metadata file; empty for catalog.Foreign
	// Identity and UUID tell this object from any other that had its name or its
	// metadata path. Commits and renames change neither, but a store may learn the UUID late.
	Identity string `json:"identity"`
	UUID     string `json:"uuid,omitzero"`
	// Previous is the file that Location replaced, if the store knows it.
	Previous string `json:"-"`
	// Vague says that an object which was created in the same second may have had this very pointer.
	Vague bool `json:"-"`
}

// Exists reports whether anything holds the name.
func (p Pointer) Exists() bool { return p.Kind != 0 }

// SameObject reports whether p and other are versions of one object.
func (p Pointer) SameObject(other Pointer) bool {
	return p.Identity == other.Identity && (p.UUID == other.UUID || p.UUID == "" || other.UUID == "")
}

// Is reports whether p and other are the same version of the same object.
func (p Pointer) Is(other Pointer) bool {
	p.Previous, p.Vague = other.Previous, other.Vague
	return p == other
}
