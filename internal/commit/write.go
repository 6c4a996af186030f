package commit

import (
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// Write is one change to a [Store]. Its JSON is stored in the ledger.
type Write struct {
	ID     string `json:"id"` // a UUIDv7
	Action Action `json:"action"`

	// Swaps has one element, unless the action is SwapPointers under
	// Features.MultiTableTransactions. An amend, rename or drop sets only ID, Kind and Prev.
	Swaps []Swap   `json:"swaps,omitzero"`
	To    names.ID `json:"to,omitzero"` // a rename's target

	Namespace names.Namespace    `json:"namespace,omitzero"`
	Set       catalog.Properties `json:"set,omitzero"`
	Remove    []string           `json:"remove,omitzero"`

	// Verbatim is the store's own form of a write that came through [Catalog.Forward].
	Verbatim any `json:"-"`
}

// Action is what a [Write] does.
type Action string

// The actions.
const (
	SwapPointers    Action = "commit" // all of them or none
	Amend           Action = "amend"  // changes what the source keeps beside a pointer, and stores that pointer again
	Rename          Action = "rename"
	Drop            Action = "drop" // no file may be deleted, by the source either
	CreateNamespace Action = "create-namespace"
	UpdateNamespace Action = "update-namespace" // keys that are not named stay
	DropNamespace   Action = "drop-namespace"
)

func (a Action) drops() bool { return a == Drop || a == DropNamespace }

// Swap points a name at a metadata file, if the name still holds Prev.
type Swap struct {
	ID   names.ID     `json:"name"`
	Kind catalog.Kind `json:"kind"`
	Prev Pointer      `json:"prev"` // zero to create the object
	Next string       `json:"next"` // Prev.Location to assert, within a transaction, that nothing moved

	// Written says that this write made the file Next, which is litter if it is refused.
	Written bool `json:"written,omitzero"`

	// UUID and Snapshots are in Next, and show that it landed once it has left the log.
	UUID      string                 `json:"uuid,omitzero"`
	Snapshots []iceberg.SnapshotMark `json:"snapshots,omitzero"`

	// Base and Metadata are the contents of Prev.Location and Next, for a
	// store that mirrors parts of them. Base is nil on a create,
	// and on a register that overwrites a file which cannot be read.
	Base     iceberg.Metadata `json:"-"`
	Metadata iceberg.Metadata `json:"-"`
}

// Creates reports whether w takes a free name, and so can replace nothing.
func (w Write) Creates() bool {
	return w.Action == CreateNamespace || w.Action == SwapPointers && !w.witness().Prev.Exists()
}

// replaces reports whether w changes or removes a pointer.
func (w Write) replaces() bool { return len(w.Swaps) > 0 && !w.Creates() }

// witness returns the swap that tells the fate of all: the first that changes anything.
func (w Write) witness() Swap {
	return w.Swaps[max(0, slices.IndexFunc(w.Swaps, func(s Swap) bool { return s.Next != s.Prev.Location }))]
}
