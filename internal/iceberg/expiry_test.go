package iceberg_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
)

const (
	day   = 24 * time.Hour
	dayMS = int64(day / time.Millisecond)
)

// aged adds a snapshot that is some days old. Parent 0 is none.
func aged(id, parent, days int64, summary ...string) string {
	parentMember := ""
	if parent != 0 {
		parentMember = fmt.Sprintf(`"parent-snapshot-id":%d,`, parent)
	}
	return fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,%s"sequence-number":%[1]d,"timestamp-ms":%[3]d,`+
		`"manifest-list":"s3://bucket/t/%[1]d.avro","summary":{%[4]s}}}`,
		id, parentMember, now.UnixMilli()-days*dayMS, strings.Join(append(summary, `"operation":"append"`), ","))
}

func refAt(kind, name string, id int64, retention ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append(retention,
		fmt.Sprintf(`"action":"set-snapshot-ref","type":%q,"ref-name":%q,"snapshot-id":%d`, kind, name, id)), ","))
}

func inDays(member string, days int64) string { return fmt.Sprintf("%q:%d", member, days*dayMS) }

func withProperty(key string, value any) string {
	return fmt.Sprintf(`{"action":"set-properties","updates":{%q:"%v"}}`, key, value)
}

func checkpoint(job, operator string) string {
	return fmt.Sprintf(`"flink.job-id":%q,"flink.operator-id":%q,"flink.max-committed-checkpoint-id":"7"`, job, operator)
}

// fourSnapshots is a main branch whose snapshots 1 to 4 are 30, 20, 10 and 1 days old.
var fourSnapshots = strings.Join([]string{aged(1, 0, 30), aged(2, 1, 20), aged(3, 2, 10), aged(4, 3, 1), refAt("branch", "main", 4)}, ",")

func tableWith(t *testing.T, each ...string) *iceberg.Table {
	t.Helper()
	return commit(t, create(t, `{"schema":{"type":"struct","fields":[{"id":1,"name":"a","required":true,"type":"long"}]}}`), updates(each...))
}

func planExpiry(t *testing.T, table *iceberg.Table, override iceberg.Retention) iceberg.Expiry {
	t.Helper()
	e, err := table.Expiry(override, now)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestExpiryRules(t *testing.T) {
	type ids = []int64
	flink := strings.Join([]string{
		aged(1, 0, 50, checkpoint("a", "x")), aged(2, 1, 40, checkpoint("a", "x")), aged(3, 2, 30),
		aged(4, 3, 20, checkpoint("a", "y")), aged(5, 4, 10), aged(6, 5, 9), refAt("branch", "main", 6),
	}, ",")
	for name, c := range map[string]struct {
		updates   []string
		override  iceberg.Retention
		snapshots ids
		refs      []string
		holds     []iceberg.FlinkHold
	}{
		"no snapshots":          {},
		"five days by default":  {updates: []string{fourSnapshots}, snapshots: ids{1, 2, 3}},
		"the head always stays": {updates: []string{fourSnapshots}, override: iceberg.Retention{OlderThan: now}, snapshots: ids{1, 2, 3}},
		"just old enough stays": {updates: []string{fourSnapshots, withProperty("history.expire.max-snapshot-age-ms", 20*dayMS)}, snapshots: ids{1}},
		"a minimum":             {updates: []string{fourSnapshots, withProperty("history.expire.min-snapshots-to-keep", 2)}, snapshots: ids{1, 2}},
		"overrides beat properties": {
			updates:  []string{fourSnapshots, withProperty("history.expire.min-snapshots-to-keep", 9), withProperty("history.expire.max-snapshot-age-ms", 99*dayMS)},
			override: iceberg.Retention{OlderThan: now, Keep: 3}, snapshots: ids{1},
		},
		"a branch's count beats overrides": {
			updates:  []string{fourSnapshots, refAt("branch", "b", 3, `"min-snapshots-to-keep":2`)},
			override: iceberg.Retention{OlderThan: now, Keep: 1}, snapshots: ids{1},
		},
		"a branch's age beats overrides": {
			updates:  []string{fourSnapshots, refAt("branch", "main", 4, inDays("max-snapshot-age-ms", 2))},
			override: iceberg.Retention{OlderThan: now.Add(-99 * day)}, snapshots: ids{1, 2, 3},
		},
		"a tag keeps one snapshot": {updates: []string{fourSnapshots, refAt("tag", "t", 2)}, snapshots: ids{1, 3}},
		"refs lapse, but not main": {
			updates: []string{
				fourSnapshots, withProperty("history.expire.max-ref-age-ms", 1),
				refAt("tag", "lapsed", 1), refAt("branch", "stale", 2), refAt("tag", "just", 3, inDays("max-ref-age-ms", 10)),
			},
			snapshots: ids{1, 2}, refs: []string{"lapsed", "stale"},
		},
		"a ref lapses alone": {
			updates:  []string{fourSnapshots, refAt("tag", "t", 2, inDays("max-ref-age-ms", 1))},
			override: iceberg.Retention{Keep: 4}, refs: []string{"t"},
		},
		"staged snapshots go by age": {updates: []string{fourSnapshots, aged(5, 4, 6), aged(6, 4, 5)}, snapshots: ids{1, 2, 3, 5}},
		"a young ancestor of an old one goes": {
			updates: []string{aged(1, 0, 1), aged(2, 1, 9), aged(3, 2, 1), refAt("branch", "main", 3)}, snapshots: ids{1, 2},
		},
		"a circle of parents ends": {updates: []string{aged(1, 2, 9), aged(2, 1, 9), refAt("branch", "main", 2)}, snapshots: ids{1}},
		"each Flink sink's last checkpoint stays findable": {
			updates: []string{flink}, snapshots: ids{1},
			holds: []iceberg.FlinkHold{{Branch: "main", JobID: "a", SnapshotID: 4}, {Branch: "main", JobID: "a", SnapshotID: 2}},
		},
		"a later Flink job does not stand for an earlier": {
			updates: []string{aged(1, 0, 9, checkpoint("a", "x")), aged(2, 1, 9, checkpoint("b", "x")), refAt("branch", "main", 2)},
			holds:   []iceberg.FlinkHold{{Branch: "main", JobID: "a", SnapshotID: 1}},
		},
		"a tagged checkpoint still needs the path to it": {
			updates: []string{aged(1, 0, 9, checkpoint("a", "x")), aged(2, 1, 9), aged(3, 2, 9), refAt("branch", "main", 3), refAt("tag", "t", 1)},
			holds:   []iceberg.FlinkHold{{Branch: "main", JobID: "a", SnapshotID: 1}},
		},
		"a checkpoint at the head holds nothing": {
			updates: []string{aged(1, 0, 9, checkpoint("a", "x")), aged(2, 1, 9, checkpoint("a", "x")), refAt("branch", "main", 2)}, snapshots: ids{1},
		},
		"a retired Flink job can be let go": {
			updates: []string{flink, withProperty("lakegate.expire.max-flink-checkpoint-age-ms", 25*dayMS)}, snapshots: ids{1, 2, 3},
			holds: []iceberg.FlinkHold{{Branch: "main", JobID: "a", SnapshotID: 4}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			table := tableWith(t, c.updates...)
			e := planExpiry(t, table, c.override)
			if d := cmp.Diff([]any{c.snapshots, c.refs, c.holds}, []any{e.Snapshots, e.Refs, e.Holds}); d != "" {
				t.Fatal(d)
			}
			after, err := e.Change.Apply(table, baseFile, now)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := after.SnapshotCount(), table.SnapshotCount()-len(c.snapshots); got != want {
				t.Errorf("%d snapshots are left, want %d", got, want)
			}
			for _, ref := range c.refs {
				if _, ok := after.Head(ref); ok {
					t.Errorf("%s is left", ref)
				}
			}
		})
	}
}

func TestExpiryRefuses(t *testing.T) {
	for _, c := range []struct {
		key, value string
		kind       errs.Kind
	}{
		{"gc.enabled", "false", errs.Forbidden},
		{"gc.enabled", "yes", errs.Forbidden},
		{"history.expire.max-snapshot-age-ms", "5d", errs.Invalid},
		{"history.expire.max-ref-age-ms", "-1", errs.Invalid},
		{"history.expire.min-snapshots-to-keep", "all", errs.Invalid},
	} {
		_, err := tableWith(t, fourSnapshots, withProperty(c.key, c.value)).Expiry(iceberg.Retention{}, now)
		wantError(t, err, c.kind, c.key)
	}
	_, err := tableWith(t).Expiry(iceberg.Retention{Keep: -1}, now)
	wantError(t, err, errs.Invalid, "at least 1")
}

func TestExpiryConflictsWithWhatItDidNotSee(t *testing.T) {
	table := tableWith(t, fourSnapshots, refAt("tag", "lapsed", 4, `"max-ref-age-ms":1`))
	change := planExpiry(t, table, iceberg.Retention{}).Change
	for rival, want := range map[string]string{
		refAt("branch", "main", 2):                              "main has changed",
		refAt("tag", "new", 2):                                  "snapshot 2 is no longer due",
		refAt("tag", "lapsed", 4):                               "lapsed is no longer due",
		withProperty("history.expire.min-snapshots-to-keep", 2): "snapshot 3 is no longer due",
		withProperty("gc.enabled", false):                       "gc.enabled",
	} {
		_, err := change.Apply(commit(t, table, updates(rival)), baseFile, now)
		wantError(t, err, errs.Conflict, want)
	}
	if _, err := change.Apply(commit(t, table, updates(refAt("tag", "new", 4))), baseFile, now); err != nil {
		t.Errorf("after a tag on a snapshot that stays: %v", err)
	}
}

func TestACherryPickFailsOnceItsSourceHasExpired(t *testing.T) {
	table := tableWith(t, fourSnapshots, aged(5, 3, 9)) // which is staged
	pick := updates(aged(6, 4, 0, `"source-snapshot-id":"5"`), refAt("branch", "main", 6))
	commit(t, table, pick)

	expired, err := planExpiry(t, table, iceberg.Retention{}).Change.Apply(table, baseFile, now)
	if err != nil {
		t.Fatal(err)
	}
	_, err = tryCommit(expired, pick)
	wantError(t, err, errs.Invalid, "Cannot cherry-pick unknown snapshot 5")
}

func TestExpiryCanBeSentOn(t *testing.T) {
	table := tableWith(t, fourSnapshots,
		`{"action":"set-partition-statistics","partition-statistics":{"snapshot-id":1,"statistics-path":"s3://bucket/t/p","file-size-in-bytes":1}}`)
	body, err := json.Marshal(planExpiry(t, table, iceberg.Retention{Keep: 2}).Change)
	if err != nil {
		t.Fatal(err)
	}
	want := `{"requirements":[{"type":"assert-table-uuid","uuid":"` + table.UUID() + `"},` +
		`{"ref":"main","snapshot-id":4,"type":"assert-ref-snapshot-id"}],"updates":[` +
		`{"action":"remove-partition-statistics","snapshot-id":1},` +
		`{"action":"remove-snapshots","snapshot-ids":[1]},{"action":"remove-snapshots","snapshot-ids":[2]}]}`
	if string(body) != want {
		t.Errorf("got %s\nwant %s", body, want)
	}
}
