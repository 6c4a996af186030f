//go:build interop

package torture

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// table is the test's knowledge of a table, against which it checks every read.
type table struct {
	*source
	name, location string

	writing  sync.RWMutex // shared by writers, and taken for good by the audit
	dropping atomic.Bool

	mu       sync.Mutex
	attempts []*snapshot
	newest   *snapshot // that was acknowledged
}

func (tb *table) String() string { return tb.catalog + "." + namespace + "." + tb.name }

// version is a table as a client loads it.
type version struct {
	File     string `json:"metadata-location"`
	Metadata struct {
		UUID      string `json:"table-uuid"`
		Location  string `json:"location"`
		Current   int64  `json:"current-snapshot-id"`
		Snapshots []struct {
			ID int64 `json:"snapshot-id"`
		} `json:"snapshots"`
	} `json:"metadata"`
}

func (rec *record) snapshot(id int64) *snapshot {
	value, _ := rec.snapshots.Load(id)
	s, _ := value.(*snapshot)
	return s
}

// sending notes a snapshot before anyone can see it.
func (tb *table) sending(s *snapshot) {
	tb.snapshots.Store(s.id, s)
	tb.mu.Lock()
	defer tb.mu.Unlock()
	tb.attempts = append(tb.attempts, s)
}

func (tb *table) answered(s *snapshot, a answer) {
	tb.mu.Lock()
	defer tb.mu.Unlock()
	if s.answer = a; a.outcome == acknowledged && s.sequence > tb.newest.number() {
		tb.newest = s
	}
}

// read loads the table, and checks that it is there, fresh and whole. head is its current snapshot, if it has one.
func (tb *table) read(c client) (v version, head *snapshot, err error) {
	tb.mu.Lock()
	floor := tb.newest
	tb.mu.Unlock()

	v, err = c.load(tb.name)
	tb.check(honestFailure, !errors.Is(err, errNotFound) || tb.dropping.Load(), "%v denies that %v exists: %v", c, tb, err)
	if err != nil {
		return v, nil, err
	}
	tb.current.Store(v.File, true)
	if head = tb.snapshot(v.Metadata.Current); head != nil {
		head.seen.Store(true)
	}
	tb.check(freshReads, head.number() >= floor.number(), "%v shows number %d in %s, after %v", c, head.number(), v.File, floor)
	tb.check(atomicCommits, tb.isWhole(v, head), "%v shows %v in %s: %+v", c, tb, v.File, v.Metadata)
	return v, head, nil
}

// isWhole reports whether v is this table's, and lists head last, after nothing but its ancestors, each once.
func (tb *table) isWhole(v version, head *snapshot) bool {
	listed := v.Metadata.Snapshots
	if head == nil || len(listed) == 0 {
		return head == nil && len(listed) == 0
	}
	if head.table != tb || listed[len(listed)-1].ID != head.id {
		return false
	}
	for s := head; s != nil && len(listed) > 0; s = s.parent {
		if last := len(listed) - 1; listed[last].ID == s.id {
			listed = listed[:last]
		}
	}
	return len(listed) == 0
}

// checkFiles checks that the metadata file, and every file of every snapshot, exists.
func (tb *table) checkFiles(c client) error {
	before, _, err := tb.read(c)
	if err != nil {
		return err
	}
	exists := map[string]bool{}
	for _, file := range tb.needs(before) {
		if exists[file], err = tb.files.exists(file); err != nil {
			return err
		}
	}
	// What the table has let go of meanwhile may be gone.
	after, _, err := tb.read(c)
	if err != nil {
		return err
	}
	for _, file := range tb.needs(after) {
		if found, sought := exists[file]; sought {
			tb.check(safeFiles, found, "%v at %s needs %s", tb, after.File, file)
		}
	}
	return nil
}

func (tb *table) needs(v version) []string {
	files := []string{v.File}
	for _, s := range v.Metadata.Snapshots {
		files = append(files, tb.snapshot(s.ID).needs()...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// verdict is what an audit found of a snapshot.
type verdict int

const (
	unaudited verdict = iota
	landed
	ruledOut // another has its place
	pending  // it would come next, and may be on its way
)

// audit ends the writing of a table, and holds what each writer was told against the table's history.
func (tb *table) audit() {
	tb.writing.Lock()
	var head *snapshot
	if !tb.insist("audit "+tb.String(), func() (err error) {
		_, head, err = tb.read(tb.witness)
		return err
	}) {
		return
	}
	for s := head; s != nil; s = s.parent {
		s.verdict = landed
	}
	for _, s := range tb.attempts {
		switch {
		case s.verdict == landed:
			tb.check(atomicCommits, s.outcome == acknowledged || s.outcome == unknown, "%v was applied", s)
		case s.parent == head && s.outcome == unknown:
			s.verdict = pending
		default:
			s.verdict = ruledOut
			tb.check(atomicCommits, s.outcome != acknowledged && !s.seen.Load(), "%v was lost", s)
		}
	}
	tb.insist("check the files of "+tb.String(), func() error { return tb.checkFiles(tb.witness) })
}
