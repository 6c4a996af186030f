package hms

import (
	"errors"
	"fmt"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/hive"
)

// plan describes the write as one that follows current, or refuses it as a server would.
func (f *forwarded) plan(current entry) (commit.Write, error) {
	swap := commit.Swap{ID: idOf(f.Name), Kind: current.pointer.Kind, Prev: current.pointer}
	w := commit.Write{Action: commit.SwapPointers, Verbatim: f}
	f.before = current.params
	now, next := current.pointer.Location, f.next.pointer.Location
	if err := f.check(current); err != nil {
		return w, err
	}
	switch {
	case current.isIceberg() && !f.next.isIceberg():
		return w, &hive.Exception{Type: hive.InvalidOperation, Message: fmt.Sprintf("the alter would leave %s no Iceberg table", f.Name)}
	case f.target() != f.Name && next != now:
		return w, &hive.Exception{Type: hive.InvalidOperation, Message: "one alter cannot both rename an Iceberg table and commit to it"}
	case f.target() != f.Name:
		w.Action, w.To = commit.Rename, idOf(f.target())
	case next == now:
		w.Action = commit.Amend
	default:
		swap.Kind, swap.Next, swap.UUID = f.next.pointer.Kind, next, f.next.pointer.UUID
	}
	w.Swaps = []commit.Swap{swap}
	return w, nil
}

// errDuplicate says that the write has landed already: clients resend after losing a reply.
var errDuplicate = errors.New("the write is a duplicate")

// check refuses a write that does not follow current. Java's HiveCatalog deletes
// its new file on AlreadyExistsException and on the text of a failed condition,
// so a write that may be a duplicate gets neither: it then looks in the table's history.
// A client's own condition fails as on a server, or no lock-free writer could tell that it has lost a race.
func (f *forwarded) check(current entry) error {
	now, next := current.pointer, f.next.pointer
	thrown := func(t hive.ExceptionType, format string, args ...any) error {
		return &hive.Exception{Type: t, Message: fmt.Sprintf(format, args...)}
	}
	key, _ := f.Condition()
	switch base := f.base(now.Location); {
	case f.Creates && !now.Exists(), !f.Creates && now.Exists() && base == now.Location:
		return nil
	case !now.Exists():
		return thrown(hive.InvalidOperation, "table %s doesn't exist", f.Name)
	case f.next.isIceberg() && current.follows(next.Location) && (f.Creates || key == paramLocation && base != next.Location):
		return errDuplicate
	case f.Creates && next.UUID != "" && next.UUID == now.UUID:
		return thrown(hive.Meta, "lakegate: %s is there with this very UUID, and has had commits since", f.Name)
	case f.Creates:
		return thrown(hive.AlreadyExists, "Table %s already exists", f.Name.Table)
	case key == paramLocation, base == now.Previous:
		return thrown(hive.Meta, "The table has been modified. The parameter value for key '%s' is '%s', but the alter was built on '%s'",
			paramLocation, now.Location, base)
	default:
		return thrown(hive.Meta, "lakegate: the alter is stale, and would undo a commit: it has the %s '%s', and %s has moved on to '%s'",
			paramLocation, next.Location, f.Name, now.Location)
	}
}

// base returns the pointer that an alter was built on, given the current one.
func (f *forwarded) base(now string) string {
	next := f.next.pointer
	switch key, expected := f.Condition(); {
	case key == paramLocation:
		return expected
	case next.Location == now, !f.next.isIceberg():
		return next.Location
	case now == "": // a Hive table becomes an Iceberg one
		return now
	default:
		return next.Previous
	}
}
