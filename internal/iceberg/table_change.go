package iceberg

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// TableChange is a commit to one table, as the REST protocol sends it. Decode
// it with jsondec.
type TableChange struct {
	Requirements []tableRequirement `json:"requirements"`
	Updates      []tableUpdate      `json:"updates"`
	Unknown      jsontext.Value     `json:",embed"`
}

// Creates reports whether c requires that the table does not exist.
func (c TableChange) Creates() bool { return slices.ContainsFunc(c.Requirements, isCreate) }

func isCreate(r tableRequirement) bool {
	_, ok := r.tableChecker.(*assertCreate)
	return ok
}

// Apply returns the table that c makes of base, or base itself if c changes
// nothing. base was read from baseLocation, and is nil if there is no table.
//
// It fails with errs.Conflict if c was made for another state of the table, and
// with errs.Invalid if the result would be wrong. It modifies neither c nor base.
func (c TableChange) Apply(base *Table, baseLocation string, now time.Time) (*Table, error) {
	b, err := c.start(base)
	if err != nil {
		return nil, err
	}
	var spent budget
	for i, u := range c.Updates {
		if err := spent.admit(u.tableUpdater); err != nil {
			return nil, err
		}
		if err := u.applyToTable(b); err != nil {
			return nil, fmt.Errorf("updates[%d]: %w", i, err)
		}
	}
	if !b.hasChanges() {
		return base, nil
	}
	return b.build(baseLocation, now)
}

// maxLayoutUpdates bounds the updates whose cost grows with all that came before them in a commit.
const maxLayoutUpdates = 256

type budget int

func (spent *budget) admit(update any) error {
	switch update.(type) {
	case *addSchema, *setCurrentSchema, *addSpec, *addSortOrder, *addViewVersion:
		if *spent++; *spent > maxLayoutUpdates {
			return invalid("updates: the limit is %d changes of schemas, specs, sort orders and view versions in one commit", maxLayoutUpdates)
		}
	}
	return nil
}

// start checks the requirements.
func (c TableChange) start(base *Table) (*tableBuilder, error) {
	creates := c.Creates()
	for i, r := range c.Requirements {
		if creates && !isCreate(r) {
			return nil, invalid("requirements[%d]: Invalid create requirements: assert-create must stand alone", i)
		}
	}
	if base == nil {
		if !creates {
			return nil, invalid("requirements: a new table needs assert-create")
		}
		return emptyTableBuilder(c.initialFormat(), uuid.NewString()), nil
	}
	for _, r := range c.Requirements {
		if err := r.checkTable(base); err != nil {
			return nil, err
		}
	}
	return newTableBuilder(&base.tableState), nil
}

// initialFormat is that of the first upgrade, which is how a client says that
// a new table has an older format than the default.
func (c TableChange) initialFormat() int32 {
	for _, u := range c.Updates {
		if upgrade, ok := u.tableUpdater.(*upgradeFormatVersion); ok {
			return upgrade.Format
		}
	}
	return defaultTableFormat
}

// SnapshotMark tells a snapshot from any other, even one with the same id.
type SnapshotMark struct {
	ID        int64    `json:"id"`
	Manifests []string `json:"manifests"` // the manifest list, or in format 1 perhaps the manifests
}

func (s *snapshot) mark() SnapshotMark {
	if s.ManifestList != nil {
		return SnapshotMark{ID: s.ID, Manifests: []string{*s.ManifestList}}
	}
	return SnapshotMark{ID: s.ID, Manifests: s.Manifests}
}

// Snapshots returns the snapshots that c adds and leaves, or nil. A transaction
// that appends and then expires can remove one of its own, which no table ever shows.
func (c TableChange) Snapshots() (marks []SnapshotMark) {
	removed := map[int64]bool{} // by the updates that follow
	for _, u := range slices.Backward(c.Updates) {
		switch u := u.tableUpdater.(type) {
		case *removeSnapshots:
			for _, id := range u.IDs {
				removed[id] = true
			}
		case *addSnapshot:
			if !removed[u.Snapshot.ID] {
				marks = append(marks, u.Snapshot.mark())
			}
		}
	}
	return marks
}

// Holds reports whether there are marks and t has every one of those
// snapshots. Then the change that added them has been applied.
func (t *Table) Holds(marks []SnapshotMark) bool {
	snapshots := listEdit[int64, none]{entries: t.snapshots}
	for _, want := range marks {
		e, ok := snapshots.get(want.ID)
		if !ok || !slices.Equal(unmarshal[snapshot](e.json).mark().Manifests, want.Manifests) {
			return false
		}
	}
	return len(marks) > 0
}

// Successor returns t, which is stored at location, as its own next version:
// only its metadata log and its time differ.
func (t *Table) Successor(location string, now time.Time) (*Table, error) {
	return newTableBuilder(&t.tableState).build(location, now)
}
