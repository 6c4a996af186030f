package catalog

import (
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// Kind is the sort of object that holds a name.
type Kind uint8

// The kinds. Their numbers are stored in the ledger.
const (
	Table   Kind = iota + 1 // an Iceberg table
	View                    // an Iceberg view
	Foreign                 // anything else, such as a plain Hive table: it only occupies its name
)

// String returns the kind as it starts a message.
func (k Kind) String() string {
	switch k {
	case Table:
		return "Table"
	case View:
		return "View"
	default:
		return "Non-Iceberg table"
	}
}

// Parse reads the JSON of a view's metadata if k is View, and otherwise of a table's.
func (k Kind) Parse(data []byte) (iceberg.Metadata, error) {
	if k == View {
		return iceberg.ParseView(data)
	}
	return iceberg.ParseTable(data)
}

// Absent reports whether err says that a namespace, table or view does not exist.
func Absent(err error) bool {
	return errs.Is(err, errs.NoSuchNamespace) || errs.Is(err, errs.NoSuchTable) || errs.Is(err, errs.NoSuchView)
}

// Clients match the text of the errors below, so it follows Java Iceberg's.

// ErrMissing says that no object of kind k is called id.
func (k Kind) ErrMissing(id names.ID) error {
	if k == View {
		return errs.NoSuchView.Errorf("View does not exist: %s", id)
	}
	return errs.NoSuchTable.Errorf("Table does not exist: %s", id)
}

// ErrTaken says that an object of kind k cannot be called id, because a holder is.
func (k Kind) ErrTaken(id names.ID, holder Kind) error {
	if holder == k {
		return errs.AlreadyExists.Errorf("%s already exists: %s", k, id)
	}
	return errs.AlreadyExists.Errorf("%s with same name already exists: %s", holder, id)
}

// ErrRenameTaken says that a rename's target is the name of a holder.
func ErrRenameTaken(from, to names.ID, holder Kind) error {
	return errs.AlreadyExists.Errorf("Cannot rename %s to %s. %s already exists", from, to, holder)
}

// ErrNoNamespace says that ns does not exist.
func ErrNoNamespace(ns names.Namespace) error {
	return errs.NoSuchNamespace.Errorf("Namespace does not exist: %s", ns)
}

// ErrNamespaceTaken says that ns exists.
func ErrNamespaceTaken(ns names.Namespace) error {
	return errs.AlreadyExists.Errorf("Namespace already exists: %s", ns)
}

// ErrNamespaceNotEmpty says that ns still holds something.
func ErrNamespaceNotEmpty(ns names.Namespace) error {
	return errs.NotEmpty.Errorf("Namespace %s is not empty", ns)
}
