package iceberg

import (
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// Expiry is the history that a table no longer has to keep.
type Expiry struct {
	Snapshots []int64  // oldest first
	Refs      []string // the branches and tags that are past their age
	Holds     []FlinkHold
	// Change removes the snapshots, their statistics and the refs. It conflicts
	// if any ref has moved. Where this package applies it, it also conflicts
	// if anything that it removes has come to be needed, as by a new tag. The
	// REST protocol cannot ask that of another server.
	Change TableChange
}

// Empty reports whether there is nothing to remove.
func (e Expiry) Empty() bool { return len(e.Snapshots) == 0 && len(e.Refs) == 0 }

// Expiry returns what has expired by now. It fails with errs.Forbidden unless
// [Table.GCEnabled], and with errs.Invalid if a retention property is malformed.
func (t *Table) Expiry(override Retention, now time.Time) (Expiry, error) {
	e, err := t.expired(override, now)
	if err != nil || e.Empty() {
		return e, err
	}
	// The change is decoded from JSON, like any other, so that it can be sent on.
	e.Change = *unmarshal[TableChange](marshal(object{"requirements": t.pins(), "updates": t.removals(e)}))
	last := &e.Change.Requirements[len(e.Change.Requirements)-1]
	last.tableChecker = &stillExpired{last.tableChecker, e.Snapshots, e.Refs, override, now}
	return e, nil
}

type object = map[string]any

// pins returns the requirements that t is the same table, with its refs where
// they are. There is always one, about the main branch.
func (t *Table) pins() (requirements []object) {
	if t.uuid != "" {
		requirements = append(requirements, object{"type": "assert-table-uuid", "uuid": t.uuid})
	}
	for _, ref := range t.refs {
		requirements = append(requirements, object{"type": "assert-ref-snapshot-id", "ref": ref.key, "snapshot-id": ref.value.SnapshotID})
	}
	if t.currentSnapshotID == noSnapshot {
		requirements = append(requirements, object{"type": "assert-ref-snapshot-id", "ref": mainBranch, "snapshot-id": nil})
	}
	return requirements
}

// removals returns the updates in the form that every server takes: statistics
// are named, and each snapshot goes in an update of its own.
func (t *Table) removals(e Expiry) (updates []object) {
	for _, name := range e.Refs {
		updates = append(updates, object{"action": "remove-snapshot-ref", "ref-name": name})
	}
	statistics, partitionStatistics := edit(t.statistics), edit(t.partitionStatistics)
	for _, id := range e.Snapshots {
		if statistics.has(id) {
			updates = append(updates, object{"action": "remove-statistics", "snapshot-id": id})
		}
		if partitionStatistics.has(id) {
			updates = append(updates, object{"action": "remove-partition-statistics", "snapshot-id": id})
		}
		updates = append(updates, object{"action": "remove-snapshots", "snapshot-ids": []int64{id}})
	}
	return updates
}

// stillExpired adds to a requirement that the table would still give up all
// that an expiry removes. Removing a snapshot would silently take a new tag with it.
type stillExpired struct {
	tableChecker
	snapshots []int64
	refs      []string
	override  Retention
	now       time.Time
}

func (r *stillExpired) checkTable(t *Table) error {
	if err := r.tableChecker.checkTable(t); err != nil {
		return err
	}
	e, err := t.expired(r.override, r.now)
	if err != nil {
		return errs.Conflict.Errorf("the table's retention has changed: %w", err)
	}
	if id, ok := firstAbsent(r.snapshots, e.Snapshots); ok {
		return unmet("snapshot %d is no longer due to expire", id)
	}
	if name, ok := firstAbsent(r.refs, e.Refs); ok {
		return unmet("branch or tag %s is no longer due to expire", name)
	}
	return nil
}

func firstAbsent[K comparable](wanted, from []K) (absent K, found bool) {
	present := make(map[K]bool, len(from))
	for _, k := range from {
		present[k] = true
	}
	for _, k := range wanted {
		if !present[k] {
			return k, true
		}
	}
	return absent, false
}
