//go:build interop

package torture

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/iceberg/manifest"
	"github.com/lakegate/lakegate/internal/iceberg/manifest/manifesttest"
)

const schema = `{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}`

// outcome is what a writer was told.
type outcome string

const (
	acknowledged outcome = "acknowledged"
	refused      outcome = "refused"     // so the writer deletes its files
	unavailable  outcome = "unavailable" // not applied either, but after a 503 Java keeps its files
	unknown      outcome = "unknown"
)

// answer is how one commit ended.
type answer struct {
	outcome outcome
	text    string // of an error
	resent  bool
}

// snapshot is one attempt to commit. It adds one data file, and drops an older one, so that tables stay small and the
// recycler has work. Since each names its parent, a table's current snapshot tells every commit that it ever took.
type snapshot struct {
	id, sequence int64
	table        *table
	route        *route
	parent       *snapshot
	twin         *snapshot // in the second half of a transaction, the first
	manifest     manifest.Manifest
	holds        []*snapshot // whose data files it names, oldest first

	answer
	seen    atomic.Bool // by any read, as the table's current snapshot
	verdict verdict
}

var lastSnapshotID atomic.Int64

func (s *snapshot) String() string {
	return fmt.Sprintf("snapshot %d (number %d of %v, by %s, told %s %s)", s.id, s.sequence, s.table, s.route.name, s.outcome, s.text)
}

// number is the sequence number of a snapshot, or 0 of none.
func (s *snapshot) number() int64 {
	if s == nil {
		return 0
	}
	return s.sequence
}

func (s *snapshot) dataFile() string {
	return fmt.Sprintf("%s/data/%d.parquet", s.table.location, s.id)
}

func (s *snapshot) list() string {
	return fmt.Sprintf("%s/metadata/snap-%d.avro", s.table.location, s.id)
}

// written returns the files that the snapshot's writer made.
func (s *snapshot) written() []string { return []string{s.dataFile(), s.manifest.Location, s.list()} }

// needs returns every file that a reader of the snapshot opens.
func (s *snapshot) needs() []string {
	files := []string{s.list()}
	for _, held := range s.holds {
		files = append(files, held.manifest.Location, held.dataFile())
	}
	return files
}

// stage writes the files of a new snapshot on top of parent.
func (tb *table) stage(parent *snapshot, by *route) (*snapshot, error) {
	const width = 4
	s := &snapshot{id: lastSnapshotID.Add(1), sequence: parent.number() + 1, table: tb, route: by, parent: parent}
	if parent != nil {
		s.holds = slices.Clone(parent.holds)
	}
	if s.holds = append(s.holds, s); len(s.holds) > width {
		s.holds = slices.Delete(s.holds, 1, 2) // The first stays for good, and grows as old as any orphan.
	}

	w := manifesttest.Writer{Format: 2, SnapshotID: s.id, Sequence: s.sequence, Schema: []byte(schema), Columns: 1}
	data := fmt.Append(nil, s.id)
	var entries []byte
	entries, s.manifest = w.Manifest(fmt.Sprintf("%s/metadata/%d-m0.avro", tb.location, s.id),
		manifesttest.Entry{File: manifest.File{Location: s.dataFile(), Size: int64(len(data))}})
	var manifests []manifest.Manifest
	for _, held := range s.holds {
		manifests = append(manifests, held.manifest)
	}
	return s, errors.Join(
		tb.files.put(s.dataFile(), data), tb.files.put(s.manifest.Location, entries), tb.files.put(s.list(), w.List(manifests...)))
}

// change is a commit to one table.
type change struct {
	*snapshot
	base version
}

// members returns the requirements and the updates, as members of a JSON object.
func (c change) members() string {
	const history = 20 // Past this the writer expires snapshots itself, and leaves their files as orphans.
	head, parent, expiry := "null", "", ""
	if c.parent != nil {
		head, parent = fmt.Sprint(c.parent.id), fmt.Sprintf(`"parent-snapshot-id": %d,`, c.parent.id)
	}
	if old := c.base.Metadata.Snapshots; len(old) >= history {
		expiry = fmt.Sprintf(`, {"action": "remove-snapshots", "snapshot-ids": [%d]}`, old[0].ID)
	}
	return fmt.Sprintf(`"requirements": [{"type": "assert-table-uuid", "uuid": %q},
			{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": %s}],
		"updates": [{"action": "add-snapshot", "snapshot": {"snapshot-id": %d, %s "sequence-number": %d, "timestamp-ms": %d,
				"manifest-list": %q, "summary": {"operation": "overwrite", "total-data-files": "%d"}}},
			{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": %[3]d} %[9]s]`,
		c.base.Metadata.UUID, head, c.id, parent, c.sequence, time.Now().UnixMilli(), c.list(), len(c.holds), expiry)
}
