package iceberg

import (
	"cmp"
	"math"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

const defaultMaxSnapshotAge = 5 * 24 * time.Hour

// Retention overrides a table's history.expire properties, but not what a
// branch sets for itself. The zero Retention overrides nothing.
type Retention struct {
	OlderThan time.Time // only snapshots from before then may expire
	Keep      int       // how many of each branch stay, whatever their age
}

// FlinkHold says that a Flink job's last checkpoint keeps snapshots that would
// otherwise expire.
type FlinkHold struct {
	Branch, JobID string
	SnapshotID    int64 // the one that records the checkpoint
}

// A retainer works out what stays. Its rules are those of Java's
// RemoveSnapshots, and one for Flink. Times and ages are in milliseconds.
type retainer struct {
	now, olderThan         int64
	maxRefAge, maxFlinkAge int64
	minSnapshots           int

	lineage    lineage
	kept       map[int64]bool
	referenced map[int64]bool // by a tag, or as an ancestor of a branch
}

func newRetainer(p properties, override Retention, now time.Time) (*retainer, error) {
	if override.Keep < 0 {
		return nil, invalid("the number of snapshots to keep must be at least 1, not %d", override.Keep)
	}
	maxAge, ageErr := p.milliseconds(propMaxSnapshotAge, defaultMaxSnapshotAge.Milliseconds())
	maxRefAge, refErr := p.milliseconds(propMaxRefAge, math.MaxInt64)
	maxFlinkAge, flinkErr := p.milliseconds(propMaxFlinkAge, math.MaxInt64)
	minSnapshots, minErr := p.integer(propMinSnapshots, 1)
	r := &retainer{
		now: now.UnixMilli(), olderThan: now.UnixMilli() - maxAge,
		maxRefAge: maxRefAge, maxFlinkAge: maxFlinkAge, minSnapshots: cmp.Or(override.Keep, minSnapshots),
		kept: map[int64]bool{}, referenced: map[int64]bool{},
	}
	if !override.OlderThan.IsZero() {
		r.olderThan = override.OlderThan.UnixMilli()
	}
	return r, cmp.Or(ageErr, refErr, flinkErr, minErr)
}

// expired returns an Expiry without its Change.
func (t *Table) expired(override Retention, now time.Time) (Expiry, error) {
	if !t.GCEnabled() {
		return Expiry{}, errs.Forbidden.Errorf("%s is %q, so other tables may share this one's files", propGC, t.properties[propGC])
	}
	r, err := newRetainer(t.properties, override, now)
	if err != nil {
		return Expiry{}, err
	}
	snapshots := t.Snapshots()
	r.lineage = newLineage(snapshots)

	var e Expiry
	var branches []refEntry
	for _, ref := range t.refs {
		if r.outlived(ref) {
			e.Refs = append(e.Refs, ref.key)
			continue
		}
		r.kept[ref.value.SnapshotID], r.referenced[ref.value.SnapshotID] = true, true
		if ref.value.Type == "branch" {
			r.keepBranch(ref.value)
			branches = append(branches, ref)
		}
	}
	for _, branch := range branches {
		e.Holds = append(e.Holds, r.keepCheckpoints(branch)...)
	}
	for _, s := range snapshots {
		// One that no ref leads to may be staged, and is judged by its age alone.
		if !r.kept[s.ID] && (r.referenced[s.ID] || s.TimestampMS < r.olderThan) {
			e.Snapshots = append(e.Snapshots, s.ID)
		}
	}
	return e, nil
}

func (r *retainer) outlived(ref refEntry) bool {
	age := r.now - r.lineage[ref.value.SnapshotID].TimestampMS
	return ref.key != mainBranch && age > *cmp.Or(ref.value.MaxRefAgeMS, &r.maxRefAge)
}

// keepBranch keeps ancestors up to the first that is neither young nor among the newest.
func (r *retainer) keepBranch(branch *snapshotRef) {
	olderThan, owed := r.olderThan, r.minSnapshots
	if branch.MaxSnapshotAgeMS != nil {
		olderThan = r.now - *branch.MaxSnapshotAgeMS
	}
	if branch.MinSnapshotsToKeep != nil {
		owed = int(*branch.MinSnapshotsToKeep)
	}
	keeping := true
	for s := range r.lineage.ancestry(branch.SnapshotID) {
		r.referenced[s.ID] = true
		if keeping = keeping && (owed > 0 || s.TimestampMS >= olderThan); keeping {
			r.kept[s.ID] = true
			owed--
		}
	}
}

// keepCheckpoints keeps the last snapshot that each Flink sink committed to a
// branch. A job that restores looks for it parent by parent from the head, and
// commits its data again if it meets a gap, so all that came later stays too.
func (r *retainer) keepCheckpoints(branch refEntry) (holds []FlinkHold) {
	type sink struct{ job, operator string }
	seen := map[sink]bool{}
	var between []int64 // since the last checkpoint that was kept
	for s := range r.lineage.ancestry(branch.value.SnapshotID) {
		if !r.kept[s.ID] {
			between = append(between, s.ID)
		}
		writer := sink{s.Summary["flink.job-id"], s.Summary["flink.operator-id"]}
		if _, ok := s.Summary["flink.max-committed-checkpoint-id"]; !ok || seen[writer] {
			continue
		}
		seen[writer] = true
		if len(between) == 0 || r.now-s.TimestampMS > r.maxFlinkAge {
			continue
		}
		holds = append(holds, FlinkHold{Branch: branch.key, JobID: writer.job, SnapshotID: s.ID})
		for _, id := range between {
			r.kept[id] = true
		}
		between = between[:0]
	}
	return holds
}
