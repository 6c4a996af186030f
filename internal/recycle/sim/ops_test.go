//go:build !race

package sim

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

const logLength = 3

// Names are few, so that they are reused.
func someName(a *actor) names.ID {
	return names.ID{Namespace: namespace, Name: string(rune('a' + a.IntN(6)))}
}

func (w *world) outcome(operation string, t *table, err error) {
	if err == nil {
		w.note(operation+": ok", t)
	} else {
		w.note(operation+": "+errs.KindOf(err).String(), t)
	}
}

// serve makes one request of a client's.
func (w *world) serve(a *actor) {
	ctx := a.context()
	a.began, a.purges, a.slow = time.Now(), false, false
	t, ok := pick(a, w.liveTables())
	switch dice := a.IntN(100); {
	case dice < 8 || !ok || len(w.liveTables()) < 2:
		t, err := w.create(ctx, a, "")
		w.outcome("create", t, err)
	case dice < 9:
		t, err := w.create(ctx, a, bucket+strings.TrimSuffix(t.folder, "/"))
		w.outcome("share", t, err)
	case dice < 14:
		w.outcome("nest", t, w.nest(ctx, a, w.bucket.Keys(t.folder)))
	case dice < 50:
		w.outcome("append", t, w.append(ctx, a, t))
	case dice < 62:
		w.outcome("import", t, w.importOldFile(t))
	case dice < 72:
		w.bucket.Store(t.folder+w.fresh("junk")+"/part", nil, time.Now().Add(-time.Hour))
	case dice < 77:
		w.outcome("rename", t, a.process.Rename(ctx, catalog.Table, t.id, someName(a)))
	case dice < 80:
		w.outcome("drop", t, a.process.Drop(ctx, catalog.Table, t.id))
	case dice < 88:
		a.purges = true
		err := a.process.PurgeTable(ctx, t.id)
		t.proved = t.proved || err == nil && !t.live && t.keptUntil.Equal(a.began.Add(keepDropped)) && t.reviving == 0
		w.outcome("purge", t, err)
	default:
		w.revive(ctx, a)
	}
}

func (w *world) create(ctx context.Context, a *actor, location string) (*table, error) {
	t := &table{label: w.fresh("t")}
	if location != "" {
		t.folder = strings.TrimPrefix(location, bucket) + "/"
	}
	w.tables = append(w.tables, t)
	def := icebergtest.Definition(1)
	def.Location = location
	def.Properties = map[string]string{"label": t.label, "write.metadata.previous-versions-max": fmt.Sprint(logLength)}
	_, err := a.process.CreateTable(ctx, someName(a), def)
	if err != nil && t.uuid == "" && errs.KindOf(err).Final() { // it has written nothing
		t.folder = ""
	}
	return t, err
}

// nest makes a table of one of the old files that lie about, as when one is converted in place.
func (w *world) nest(ctx context.Context, a *actor, keys []string) error {
	key, ok := pick(a, slices.DeleteFunc(keys, func(key string) bool {
		return !strings.HasSuffix(key, "/part") || slices.ContainsFunc(w.tables, func(t *table) bool { return strings.HasPrefix(t.folder, path.Dir(key)+"/") })
	}))
	if !ok {
		return errs.NotFound.Errorf("no such file")
	}
	t, err := w.create(ctx, a, bucket+path.Dir(key))
	if err == nil && (!t.live || !w.bucket.Has(key)) {
		err = errs.NotFound.Errorf("the file or the table has gone")
	}
	if err != nil {
		return err
	}
	return w.commit(ctx, a.process, t, reachtest.Snapshot{Add: []reachtest.File{{Location: bucket + key, Absent: true}}})
}

func (w *world) append(ctx context.Context, a *actor, t *table) error {
	s := reachtest.Snapshot{Add: []reachtest.File{{Location: bucket + t.folder + w.fresh("data/f"), Size: 1}}}
	data := slices.DeleteFunc(slices.Clone(t.current.needs), func(key string) bool { return !strings.HasPrefix(key, t.folder+"data/") })
	slices.Sort(data)
	if key, ok := pick(a, slices.Compact(data)); ok && a.IntN(2) == 0 {
		s.Remove = []string{bucket + key}
	}
	return w.commit(ctx, a.process, t, s)
}

// importOldFile moves a file into a table and commits it in one instant. Its age is no protection.
func (w *world) importOldFile(t *table) error {
	key := t.folder + w.fresh("data/f")
	w.bucket.Store(key, nil, time.Now().Add(-time.Hour))
	return w.commit(context.Background(), w.outsider, t, reachtest.Snapshot{Add: []reachtest.File{{Location: bucket + key, Absent: true}}})
}

func (w *world) commit(ctx context.Context, p *process, t *table, s reachtest.Snapshot) error {
	w.serial++
	s.ID = int64(w.serial)
	change, err := reachtest.Write(ctx, p.files, t.current.Table, s)
	if err == nil {
		_, err = p.CommitTables(ctx, []catalog.TableCommit{{ID: t.id, Change: change}})
	}
	return err
}

// revive brings back a dropped table, however long ago it went.
func (w *world) revive(ctx context.Context, a *actor) {
	t, ok := pick(a, slices.DeleteFunc(slices.Clone(w.tables), func(t *table) bool {
		return t.live || t.current == nil || t.reviving > 0 || !w.bucket.Has(strings.TrimPrefix(t.current.location, bucket))
	}))
	if !ok {
		return
	}
	if a.slow = true; t.purge && a.IntN(2) == 0 { // the moment at which most can go wrong
		time.Sleep(max(time.Until(t.keptUntil), 0) + a.upTo(10*time.Second))
	}
	if t.live || t.reviving > 0 {
		return
	}
	t.reviving++
	defer func() { t.reviving-- }()
	if a.IntN(2) == 0 {
		_, err := a.process.Register(ctx, catalog.Table, someName(a), t.current.location, false)
		w.outcome("register", t, err)
		return
	}
	last := t.current
	loaded, err := a.process.Recycler.Undrop(ctx, t.id, t.uuid, someName(a))
	if w.outcome("undrop", t, err); err == nil && !t.forked && loaded.MetadataLocation != last.location && !slices.Contains(w.read(loaded.MetadataLocation).PreviousFiles(), last.location) {
		w.failf("%s came back without its last commit", t)
	}
}

// recycle makes one run.
func (w *world) recycle(a *actor) {
	ctx := a.context()
	a.slow = true
	if d, ok := pick(a, must(a.process.Recycler.Due(ctx))); ok && a.IntN(4) > 0 {
		w.purge(ctx, a, d)
		return
	}
	t, ok := pick(a, w.liveTables())
	switch dice := a.IntN(3); {
	case !ok:
	case dice == 0:
		result, err := a.process.Recycler.Expire(ctx, t.id, iceberg.Retention{OlderThan: time.Now()}, w.newRun(a))
		w.ended("expiry deleted", t, result, err)
	default:
		w.orphans(ctx, a, t, dice == 1)
	}
}

// newRun shares surveys with all other runs, as far as they allow it. Now and
// then, a client wants one of its files at the last moment before it is deleted.
func (w *world) newRun(a *actor) recycle.Run {
	return recycle.Run{Apply: true, Since: w.began, Report: func(files []recycle.File) error {
		if files[0].Outcome != recycle.Deleting || w.calm || a.IntN(2) == 0 {
			return nil
		}
		keys := make([]string, len(files))
		for i, f := range files {
			keys[i] = strings.TrimPrefix(f.Location, bucket)
		}
		w.outcome("ambush", nil, w.nest(context.Background(), &actor{Rand: a.Rand, process: w.outsider}, keys))
		return nil
	}}
}

func (w *world) purge(ctx context.Context, a *actor, d dropped.Table) {
	result, err := a.process.Recycler.Purge(ctx, d.ID, w.newRun(a))
	w.ended("purge deleted", d.Name, result, err)
}

func (w *world) orphans(ctx context.Context, a *actor, t *table, apply bool) {
	run, event := w.newRun(a), "orphans deleted"
	if run.Apply = apply; !apply {
		event = "dry run found"
		run.Report = func(files []recycle.File) error {
			for _, f := range files {
				key := strings.TrimPrefix(f.Location, bucket)
				if f.Outcome == recycle.WouldDelete && strings.Contains(key, "/data/") && slices.Contains(t.current.needs, key) {
					w.failf("a dry run would delete %s, which %s needs", key, t)
				}
			}
			return nil
		}
	}
	result, err := a.process.Recycler.Orphans(ctx, t.id, 0, run)
	w.ended(event, t, result, err)
}

func (w *world) ended(event string, of any, result recycle.Result, err error) {
	if result.Files > 0 {
		w.note(event, of, result.Files)
	}
	switch {
	case errors.Is(err, recycle.ErrBusy):
		w.note("run: busy", event, of)
	case err != nil:
		w.note("run: failed", event, of)
	default:
		w.note("run: "+string(result.State), event, of)
	}
	if *onlySeed != 0 && (err != nil || result.Reason != "") { // these hold random names
		w.note("why", result.Reason, err)
	}
}
