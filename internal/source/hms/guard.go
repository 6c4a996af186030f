package hms

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
)

// Guard takes the writes by which Hive's clients set an Iceberg pointer, and
// gives them the commit protocol. It refuses an alter that was not built on
// the current pointer, so a client that writes back a table which it read
// earlier cannot undo a commit.
type Guard struct {
	source  *Source
	commits *commit.Catalog
}

// NewGuard returns the guard of a source, whose catalog is commits.
func NewGuard(source *Source, commits *commit.Catalog) *Guard {
	return &Guard{source: source, commits: commits}
}

// forwarded is a client's write, and what is learned on its way.
type forwarded struct {
	hive.TableWrite
	next            entry             // what it would store
	before          map[string]string // the parameters that it would replace
	underClientLock bool
	thrown          error // the server's last exception
}

// Write sends w, which came from address, unless it has nothing to do with
// Iceberg: then it returns false. A refusal by the server is a [*hive.Exception].
func (g *Guard) Write(ctx context.Context, w hive.TableWrite, address string) (taken bool, err error) {
	f := &forwarded{TableWrite: w, next: entryOf(w.Table)}
	if !w.InDefaultCatalog() || w.Creates && !f.next.isIceberg() {
		return false, nil
	}
	current, err := g.read(ctx, f)
	if err != nil || !current.isIceberg() && !f.next.isIceberg() {
		return err != nil, err
	}
	if !w.Creates {
		agents, err := g.source.client.AgentsHolding(ctx, w.Name, address)
		if err != nil {
			return true, err
		}
		// An Iceberg writer locks only to move the pointer, so its lock is not that of a neighbour who does not.
		moves := f.next.pointer.Location != current.pointer.Location
		f.underClientLock = slices.ContainsFunc(agents, func(agent string) bool { return moves || !strings.HasPrefix(agent, "Iceberg-") })
	}

	first := true
	err = g.commits.Forward(ctx, commit.Forwarded{
		Names:     []names.ID{idOf(w.Name), idOf(f.target())},
		UnderLock: f.underClientLock,
		Plan: func(ctx context.Context) (_ commit.Write, err error) {
			if !first { // the session reads again before it sends, so an earlier look will do
				if current, err = g.read(ctx, f); err != nil {
					return commit.Write{}, err
				}
			}
			first = false
			return f.plan(current)
		},
	})
	// The client expects the server's own words.
	if f.thrown != nil && (errs.Is(err, errs.NoSuchNamespace) || errs.Is(err, errs.Conflict)) {
		err = f.thrown
	}
	return true, err
}

func (g *Guard) read(ctx context.Context, f *forwarded) (entry, error) {
	t, err := g.source.client.TableFor(ctx, f.Caller, f.Name)
	if err != nil || t == nil {
		return entry{}, err
	}
	return entryOf(t), nil
}

func (e entry) isIceberg() bool { return e.pointer.Exists() && e.pointer.Kind != catalog.Foreign }

func idOf(name hive.TableName) names.ID {
	return names.ID{Namespace: names.Namespace{name.Database}, Name: name.Table}
}

func (f *forwarded) target() hive.TableName { return f.Table.Name().Normal() }

// plan describes the write as one that follows current, or refuses it as a server would.
func (f *forwarded) plan(current entry) (commit.Write, error) {
	swap := commit.Swap{ID: idOf(f.Name), Kind: current.pointer.Kind, Prev: current.pointer}
	w := commit.Write{Action: commit.SwapPointers, Verbatim: f}
	f.before = current.params
	now, next := current.pointer.Location, f.next.pointer.Location
	switch base := f.base(now); {
	case f.Creates && current.pointer.Exists():
		return w, &hive.Exception{Type: hive.AlreadyExists, Message: fmt.Sprintf("Table %s already exists", f.Name.Table)}
	case !f.Creates && !current.pointer.Exists():
		return w, &hive.Exception{Type: hive.InvalidOperation, Message: fmt.Sprintf("table %s doesn't exist", f.Name)}
	case !f.Creates && base != now:
		// Java's HiveCatalog matches the start of this text, reloads and tries again.
		return w, &hive.Exception{Type: hive.Meta, Message: fmt.Sprintf(
			"The table has been modified. The parameter value for key '%s' is '%s', but the alter was built on '%s'", paramLocation, now, base)}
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
