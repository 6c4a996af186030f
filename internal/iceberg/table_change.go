package iceberg

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
)

// TableChange is a commit to one table, as the REST protocol sends it. Decode
// it with jsondec.
type TableChange struct {
	Requirements []tableRequirement `json:"requirements"`
	Updates      []tableUpdate      `json:"updates"`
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
	for i, u := range c.Updates {
		if err := u.applyToTable(b); err != nil {
			return nil, fmt.Errorf("updates[%d]: %w", i, err)
		}
	}
	if !b.hasChanges() {
		return base, nil
	}
	return b.build(baseLocation, now)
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

// LandedIn reports whether c adds snapshots and t holds them all, each with
// the same id and manifests. Then c has been applied already.
func (c TableChange) LandedIn(t *Table) bool {
	landed := false
	snapshots := listEdit[int64, none]{entries: t.snapshots}
	for _, u := range c.Updates {
		if add, ok := u.tableUpdater.(*addSnapshot); ok {
			e, ok := snapshots.get(add.Snapshot.ID)
			if !ok || !add.Snapshot.sameManifests(unmarshal[snapshot](e.json)) {
				return false
			}
			landed = true
		}
	}
	return landed
}

func (s *snapshot) sameManifests(other *snapshot) bool {
	if s.ManifestList != nil && other.ManifestList != nil {
		return *s.ManifestList == *other.ManifestList
	}
	return s.ManifestList == other.ManifestList && slices.Equal(s.Manifests, other.Manifests)
}
