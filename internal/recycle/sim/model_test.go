//go:build !race

package sim

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// model is what the source has been sent, and what it did.
type model struct {
	tables     []*table
	versions   map[string]*version // by location
	onTheirWay map[string]bool     // by the write's ID
}

func newModel() model { return model{versions: map[string]*version{}, onTheirWay: map[string]bool{}} }

// A table is one that somebody has tried to create.
type table struct {
	label, folder string // the folder is a key, with a final slash
	id            names.ID
	uuid          string
	current       *version // nil until it has landed
	live          bool
	// After a drop:
	purge     bool
	keptUntil time.Time
	proved    bool // the client was told that it was applied
	reviving  int  // how many requests and writes are bringing it back
	forked    bool // a late write has overwritten others
}

func (t *table) String() string { return t.label }

type version struct {
	*iceberg.Table
	location string
	needs    []string // keys
	logged   []string // keys of its earlier versions, which it may lack
	broken   error
}

// A write is a commit.Write that has left a gateway.
type write struct {
	commit.Write
	table *table
	next  *version
	actor actor
}

func (w *world) liveTables() []*table {
	return slices.DeleteFunc(slices.Clone(w.tables), func(t *table) bool { return !t.live })
}

func (w *world) read(location string) *version {
	if v, ok := w.versions[location]; ok {
		return v
	}
	ctx, v := context.Background(), &version{location: location}
	data, err := w.files.Get(ctx, location, 1<<20)
	if v.broken = err; err != nil {
		return v
	}
	v.Table = must(iceberg.ParseTable(data))
	v.broken = reach.NewWalker(w.files, func(f reach.File) error {
		if f.Kind == reach.PreviousMetadata {
			v.logged = append(v.logged, f.Place.Key)
		} else if f.Kind != reach.VersionHint {
			v.needs = append(v.needs, f.Place.Key)
		}
		return nil
	}).Table(ctx, v.Table, location)
	w.versions[location] = v
	return v
}

func (w *world) sending(sent commit.Write, a *actor) *write {
	wr := &write{Write: sent}
	if a != nil {
		wr.actor = *a
	}
	if len(sent.Swaps) == 0 {
		return wr
	}
	swap := sent.Swaps[0]
	if swap.Next != "" {
		wr.next = w.read(swap.Next)
	}
	about := swap.Metadata
	if about == nil {
		about = w.read(swap.Prev.Location).Table
	}
	for _, t := range w.tables {
		if t.uuid == "" && t.label == about.Properties()["label"] {
			t.uuid, t.folder = about.UUID(), strings.TrimPrefix(about.Location(), bucket)+"/"
		}
		if t.uuid == about.UUID() {
			wr.table = t
		}
	}
	return wr
}

// hold delivers a write later, if the ledger still awaits it then.
func (w *world) hold(wr *write, delay time.Duration) {
	w.onTheirWay[wr.ID] = true
	wr.table.reviving++
	w.held.Go(func() {
		time.Sleep(delay)
		delete(w.onTheirWay, wr.ID)
		wr.table.reviving--
		ctx := context.Background()
		if !slices.ContainsFunc(must(w.outsider.ledger.Unsettled(ctx, "lake")), func(e ledger.Entry) bool { return e.ID == wr.ID }) {
			return
		}
		wr.Swaps = slices.Clone(wr.Swaps)
		swap := &wr.Swaps[0]
		if now := must(w.source.Load(ctx, swap.ID)); w.blind && now.Exists() && now.SameObject(swap.Prev) && !now.Is(swap.Prev) {
			swap.Prev, wr.table.forked = now, true
			w.note("write overwrote", wr.table)
		}
		if w.deliver(wr) == (commit.Applied{}) {
			w.note("write landed late", wr.Action, wr.table)
		}
	})
}

func (w *world) deliver(wr *write) commit.Outcome {
	outcome := committest.Send(w.t, w.source, wr.Write)
	t := wr.table
	if outcome != (commit.Applied{}) || t == nil {
		return outcome
	}
	switch wr.Action { //nolint:exhaustive // no other is about a table
	case commit.SwapPointers:
		t.id, t.current, t.live, t.proved = wr.Swaps[0].ID, wr.next, true, false
	case commit.Rename:
		t.id = wr.To
	case commit.Drop:
		t.live, t.purge, t.keptUntil = false, wr.actor.purges, wr.actor.began.Add(keepDropped)
	}
	w.checkNothingIsMissing()
	return outcome
}

func (w *world) checkNothingIsMissing() {
	for _, t := range w.tables {
		if t.current == nil || !t.live && t.purge && time.Now().After(t.keptUntil) {
			continue
		}
		if t.current.broken != nil {
			w.failf("%s has a version that cannot be read: %v", t, t.current.broken)
		}
		for _, key := range t.current.needs {
			if !w.bucket.Has(key) {
				w.failf("%s needs %s, which is gone", t, key)
			}
		}
	}
}

// checkNoGarbageIsLeft looks in each folder that only one table ever had. In the others, the recycler must leave what it cannot place.
func (w *world) checkNoGarbageIsLeft() {
	for _, t := range w.tables {
		shares := slices.ContainsFunc(w.tables, func(other *table) bool {
			return other != t && other.folder != "" && (strings.HasPrefix(other.folder, t.folder) || strings.HasPrefix(t.folder, other.folder))
		})
		if t.current == nil || shares || !t.live && (!t.purge || !t.proved || t.forked || w.hasSuccessor(t)) {
			continue
		}
		w.note("checked for garbage", t)
		for _, key := range w.bucket.Keys(t.folder) {
			if !t.live || !slices.Contains(t.current.needs, key) && !slices.Contains(t.current.logged, key) {
				w.failf("%s has left %s", t, key)
			}
		}
	}
}

// hasSuccessor reports whether a commit died on t's last version. That looks like a table which lives on in another catalog.
func (w *world) hasSuccessor(t *table) bool {
	return slices.ContainsFunc(w.bucket.Keys(t.folder), func(key string) bool {
		return strings.HasSuffix(key, ".metadata.json") && slices.Contains(w.read(bucket+key).PreviousFiles(), t.current.location)
	})
}
