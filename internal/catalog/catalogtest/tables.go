package catalogtest

import (
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

const strangerUUID = "11111111-2222-4333-8444-555555555555"

func assertUUID(uuid string) string {
	return fmt.Sprintf(`{"requirements": [{"type": "assert-table-uuid", "uuid": %q}],
		"updates": [{"action": "set-properties", "updates": {"asserted": "yes"}}]}`, uuid)
}

func createAt(location, uuid string) string {
	return fmt.Sprintf(`{"requirements": [{"type": "assert-create"}], "updates": [
		{"action": "assign-uuid", "uuid": %q},
		{"action": "upgrade-format-version", "format-version": 2},
		{"action": "add-schema", "schema": %s},
		{"action": "set-current-schema", "schema-id": -1},
		{"action": "add-spec", "spec": {"spec-id": 0, "fields": []}},
		{"action": "set-default-spec", "spec-id": -1},
		{"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}},
		{"action": "set-default-sort-order", "sort-order-id": -1},
		{"action": "set-location", "location": %q}]}`, uuid, schema, location)
}

func testTableLifecycle(f *fixture) {
	id := f.id("t")
	created := f.must(f.create(catalog.Table, id))
	f.holds(catalog.Table, id, created)

	appended := f.must(f.commit(id, icebergtest.AppendJSON(0, 1<<53+1, 1)))
	f.equal("current snapshot", read(appended).Current, int64(1<<53+1))
	if appended.ETag == created.ETag || appended.MetadataLocation == created.MetadataLocation {
		f.Errorf("a commit kept the ETag %s or the file %s", created.ETag, created.MetadataLocation)
	}
	f.must(f.commit(id, `{"requirements": [], "updates": []}`))
	f.holds(catalog.Table, id, appended)

	f.ok(f.cat.Drop(f.ctx, catalog.Table, id))
	f.missing(catalog.Table, errOf(f.load(catalog.Table, id)))
	f.missing(catalog.Table, errOf(f.commit(id, setProperty("k", "v"))))
	f.missing(catalog.Table, f.cat.Drop(f.ctx, catalog.Table, id))
	f.equal("listing", f.list(catalog.Table, f.ns), []string{})
}

func testStagedCreate(f *fixture) {
	id := f.id("t")
	staged := f.must(f.cat.StageTable(f.ctx, id, icebergtest.Definition(1)))
	f.equal("metadata location", staged.MetadataLocation, "")
	f.missing(catalog.Table, errOf(f.load(catalog.Table, id)))

	created := f.must(f.commit(id, createAt(read(staged).Location, read(staged).TableUUID)))
	f.equal("UUID", read(created).TableUUID, read(staged).TableUUID)
	f.fails(errs.Conflict, errOf(f.commit(id, createAt(read(staged).Location, strangerUUID))))
	f.fails(errs.AlreadyExists, errOf(f.cat.StageTable(f.ctx, id, icebergtest.Definition(1))))
	f.holds(catalog.Table, id, created)
}

func testFailedCommitChangesNothing(f *fixture) {
	id := f.id("t")
	created := f.must(f.create(catalog.Table, id))
	f.fails(errs.Conflict, errOf(f.commit(id, assertUUID(strangerUUID))))
	f.fails(errs.Invalid, errOf(f.commit(id, `{"requirements": [], "updates": [
		{"action": "set-properties", "updates": {"k": "v"}}, {"action": "set-current-schema", "schema-id": 7}]}`)))
	f.holds(catalog.Table, id, created)
}

func testResentCommit(f *fixture) {
	id := f.id("t")
	f.must(f.create(catalog.Table, id))
	first := icebergtest.AppendJSON(0, 1, 1)
	f.must(f.commit(id, first))
	latest := f.must(f.commit(id, icebergtest.AppendJSON(1, 2, 2)))

	f.equal("the answer to a resend", f.must(f.commit(id, first)).MetadataLocation, latest.MetadataLocation)
	f.fails(errs.Conflict, errOf(f.commit(id, icebergtest.AppendJSON(0, 3, 3))))
	f.holds(catalog.Table, id, latest)

	// A snapshot that is only staged has no ref to conflict on.
	staged := tableCommit(id, icebergtest.AppendJSON(2, 4, 3))
	staged.Change.Requirements, staged.Change.Updates = nil, staged.Change.Updates[:1]
	commits := []catalog.TableCommit{staged}
	if f.harness.has(MultiTableTransactions) {
		// The table that fails comes first, and has no snapshot to show.
		commits = []catalog.TableCommit{tableCommit(f.id("u"), createAt(read(latest).Location+"-u", strangerUUID)), staged}
	}
	once, err := f.cat.CommitTables(f.ctx, commits)
	f.ok(err)
	twice, err := f.cat.CommitTables(f.ctx, commits)
	f.ok(err)
	f.equal("the answer to a resend with no ref", twice, once)
}

// Writers to different branches pass each other's requirements, and clash only on the sequence number.
func testStaleSequenceNumber(f *fixture) {
	id := f.id("t")
	f.must(f.create(catalog.Table, id))
	f.must(f.commit(id, icebergtest.AppendJSON(0, 1, 1)))
	branch := func(name string, snapshot, sequence int) error {
		return errOf(f.commit(id, fmt.Sprintf(`{
			"requirements": [{"type": "assert-ref-snapshot-id", "ref": %[1]q, "snapshot-id": null}],
			"updates": [
				{"action": "add-snapshot", "snapshot": {"snapshot-id": %[2]d, "parent-snapshot-id": 1, "sequence-number": %[3]d,
					"timestamp-ms": %[4]d, "manifest-list": "file:///%[1]s.avro", "summary": {"operation": "append"}}},
				{"action": "set-snapshot-ref", "ref-name": %[1]q, "type": "branch", "snapshot-id": %[2]d}]}`,
			name, snapshot, sequence, time.Now().UnixMilli())))
	}
	f.ok(branch("left", 2, 2))
	f.fails(errs.Conflict, branch("right", 3, 2))
	reloaded := read(f.must(f.load(catalog.Table, id)))
	f.ok(branch("right", 3, int(reloaded.Sequence)+1))
}

func testReferencedSnapshots(f *fixture) {
	id := f.id("t")
	f.must(f.create(catalog.Table, id))
	f.must(f.commit(id, icebergtest.AppendJSON(0, 1, 1)))
	all := f.must(f.commit(id, icebergtest.AppendJSON(1, 2, 2)))

	refs := f.must(f.cat.LoadTable(f.ctx, id, catalog.ReferencedSnapshots))
	if kept := read(refs).Snapshots; len(kept) != 1 || kept[0].ID != 2 || refs.ETag == all.ETag {
		f.Errorf("got snapshots %v under ETag %s, want only the head, under another than %s", kept, refs.ETag, all.ETag)
	}
	f.holds(catalog.Table, id, all)
}

func testUnregister(f *fixture) {
	id := f.id("t")
	f.must(f.create(catalog.Table, id))
	latest := f.must(f.commit(id, setProperty("k", "v")))

	f.equal("the last version", f.must(f.cat.UnregisterTable(f.ctx, id)), latest)
	f.missing(catalog.Table, errOf(f.cat.UnregisterTable(f.ctx, id)))
	f.missing(catalog.Table, errOf(f.commit(id, setProperty("k", "late"))))
	f.must(f.cat.Register(f.ctx, catalog.Table, id, latest.MetadataLocation, false))
	f.holds(catalog.Table, id, latest)
}

func testTransaction(f *fixture) {
	a, b, c := f.id("a"), f.id("b"), f.id("c")
	createdA, createdB := f.must(f.create(catalog.Table, a)), f.must(f.create(catalog.Table, b))
	withA := func(others ...catalog.TableCommit) ([]catalog.Loaded, error) {
		return f.cat.CommitTables(f.ctx, append([]catalog.TableCommit{tableCommit(a, setProperty("k", "v"))}, others...))
	}
	if !f.harness.has(MultiTableTransactions) {
		f.fails(errs.Unsupported, errOf(withA(tableCommit(b, setProperty("k", "v")))))
		f.holds(catalog.Table, a, createdA)
		return
	}
	f.fails(errs.Conflict, errOf(withA(tableCommit(b, assertUUID(strangerUUID)))))
	f.fails(errs.NoSuchTable, errOf(withA(tableCommit(c, setProperty("k", "v")))))
	f.fails(errs.Invalid, errOf(withA(tableCommit(a, setProperty("k", "again")))))
	f.holds(catalog.Table, a, createdA)

	loaded, err := withA(
		tableCommit(b, assertUUID(read(createdB).TableUUID)),
		tableCommit(c, createAt(read(createdB).Location+"-c", strangerUUID)))
	f.ok(err)
	f.equal("changes", []string{read(loaded[0]).Properties["k"], read(loaded[1]).Properties["asserted"]}, []string{"v", "yes"})
	f.holds(catalog.Table, a, loaded[0])
	f.holds(catalog.Table, b, loaded[1])
	f.holds(catalog.Table, c, loaded[2])
}
