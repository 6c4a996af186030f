package reach

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/manifest"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/cores"
)

const (
	// parallelism is how many requests are open at a time. A manifest is
	// streamed, so each takes the memory of one Avro block.
	parallelism = 16
	// batchSize is how many files a reader hands over at a time.
	batchSize = 256
	// propCheckTotals is for a table whose writer miscounted. Each summary's
	// totals build on its parent's, so such a mistake never goes away.
	propCheckTotals = "lakegate.maintenance.check-totals"
)

// An observer is what a walk is for. Its methods are never called at once.
type observer interface {
	// wants is asked whether to read a list or manifest, each time that a snapshot names it.
	wants(File) bool
	// found is told of a file, and of the manifest that names it, if any does.
	found(f File, in objstore.Location) error
	// unreadable is told of a list or manifest that could not be read. If it
	// returns nil, the walk goes on as if that had not been wanted.
	unreadable(File, error) error
}

// A marker wants everything, and tolerates nothing.
type marker func(File) error

func (marker) wants(File) bool                               { return true }
func (visit marker) found(f File, _ objstore.Location) error { return visit(f) }
func (marker) unreadable(_ File, err error) error            { return err }

// Walker visits the files that tables need. It reads each manifest list and
// manifest once in its life, so walking a table again after a commit costs
// little more than what the commit added.
//
// A file is visited before the manifest that names it, and that before its
// list: whoever deletes in that order can start again after a crash. A file
// that several manifests name is visited for each. Visits do not overlap.
//
// A Walker serves one goroutine, and is of no use after an error.
type Walker struct {
	objects *objstore.Client

	mu       sync.Mutex
	observer observer
	seen     map[objstore.Location]bool // lists and manifests
}

// NewWalker returns a Walker that reads through objects. An error from visit ends the walk.
func NewWalker(objects *objstore.Client, visit func(File) error) *Walker {
	return newWalker(objects, marker(visit))
}

func newWalker(objects *objstore.Client, o observer) *Walker {
	return &Walker{objects: objects, observer: o, seen: map[objstore.Location]bool{}}
}

// Table visits the files of all of t's snapshots, and then its [MetadataFiles].
func (w *Walker) Table(ctx context.Context, t *iceberg.Table, location string) error {
	files, err := MetadataFiles(t, location)
	if err != nil {
		return err
	}
	if err := w.history(ctx, t); err != nil {
		return err
	}
	return w.report(objstore.Location{}, files...)
}

// history visits t's snapshots and their statistics.
func (w *Walker) history(ctx context.Context, t *iceberg.Table) error {
	snapshots := t.Snapshots()
	if t.Encrypted() || slices.ContainsFunc(snapshots, func(s iceberg.Snapshot) bool { return s.KeyID != "" }) {
		return errs.Unsupported.Errorf("the table is encrypted, so its manifests cannot be read")
	}
	if t.Properties()[propCheckTotals] == "false" {
		snapshots = withoutTotals(snapshots)
	}
	statistics, err := statisticsFiles(t)
	if err != nil {
		return err
	}
	if err := w.snapshots(ctx, snapshots); err != nil {
		return err
	}
	return w.report(objstore.Location{}, statistics...)
}

func withoutTotals(snapshots []iceberg.Snapshot) []iceberg.Snapshot {
	for i := range snapshots {
		snapshots[i].Summary = nil
	}
	return snapshots
}

// A queued manifest is yet to be read.
type queued struct {
	File
	listed manifest.Manifest
}

func (w *Walker) snapshots(ctx context.Context, snapshots []iceberg.Snapshot) error {
	var (
		mu    sync.Mutex
		lists []File
		queue []queued
	)
	err := inParallel(ctx, snapshots, func(ctx context.Context, s iceberg.Snapshot) error {
		list, manifests, err := w.readList(ctx, s)
		if err != nil {
			return err
		}
		fresh, err := w.enqueue(manifests, Manifest, s.ID)
		mu.Lock()
		defer mu.Unlock()
		if queue = append(queue, fresh...); list != nil {
			lists = append(lists, *list)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := inParallel(ctx, queue, w.readManifest); err != nil {
		return err
	}
	return w.report(objstore.Location{}, lists...)
}

// readList returns the manifests of s, and its list if it read one.
func (w *Walker) readList(ctx context.Context, s iceberg.Snapshot) (*File, []manifest.Manifest, error) {
	if s.ManifestList == "" && s.Manifests != nil {
		return nil, unlisted(s.Manifests), nil
	}
	list, err := newFile(s.ManifestList, manifest.Unknown, ManifestList, s.ID)
	if err != nil || !w.take(list) {
		return nil, nil, err
	}
	r, err := w.objects.Open(ctx, list.Location, objstore.Span{})
	if err != nil {
		return nil, nil, w.failed(list, err)
	}
	defer r.Close()
	manifests, err := manifest.ReadList(r, s.Summary)
	if errors.Is(err, manifest.ErrShortList) {
		err = fmt.Errorf("%w; if the summary is what is wrong, set the table property %s to false", err, propCheckTotals)
	}
	if err != nil {
		return nil, nil, w.failed(list, err)
	}
	list.Size = r.Object.Size
	return &list, manifests, nil
}

func unlisted(locations []string) []manifest.Manifest {
	manifests := make([]manifest.Manifest, len(locations))
	for i, location := range locations {
		manifests[i] = manifest.Unlisted(location)
	}
	return manifests
}

// enqueue returns those of a snapshot's manifests that the caller must read.
func (w *Walker) enqueue(manifests []manifest.Manifest, kind Kind, snapshot int64) ([]queued, error) {
	var queue []queued
	for _, m := range manifests {
		f, err := newFile(m.Location, m.Length, kind, snapshot)
		if err != nil {
			return nil, err
		}
		if w.take(f) {
			queue = append(queue, queued{f, m})
		}
	}
	return queue, nil
}

func (w *Walker) readManifest(ctx context.Context, m queued) error {
	r, err := w.objects.Open(ctx, m.Location, objstore.Span{})
	if m.Kind == FlinkManifest && errs.Is(err, errs.NotFound) {
		return nil // Flink has committed it since the listing
	} else if err != nil {
		return w.failed(m.File, err)
	}
	defer r.Close()

	var batch []File
	var refused error // by the observer, and so no fault of the manifest
	turns := cores.Reading(ctx, r)
	defer turns.End()
	err = manifest.Read(turns, m.listed, func(named manifest.File) error {
		f, err := newFile(named.Location, named.Size, contentKinds[named.Content], m.Snapshot)
		if err != nil {
			return err
		}
		if batch = append(batch, f); len(batch) == batchSize {
			refused, batch = w.report(m.Place, batch...), batch[:0]
		}
		return refused
	})
	if refused != nil {
		return refused
	} else if err != nil {
		return w.failed(m.File, err)
	}
	if err := w.report(m.Place, batch...); err != nil {
		return err
	}
	m.Size = r.Object.Size
	return w.report(objstore.Location{}, m.File)
}

// take reports whether the caller is the one to read a list or manifest.
func (w *Walker) take(f File) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.observer.wants(f) || w.seen[f.Place] {
		return false
	}
	w.seen[f.Place] = true
	return true
}

func (w *Walker) report(in objstore.Location, files ...File) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range files {
		if err := w.observer.found(f, in); err != nil {
			return err
		}
	}
	return nil
}

func (w *Walker) failed(f File, err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.observer.unreadable(f, fmt.Errorf("reading %s, a %s: %w", f.Location, f, err))
}

// inParallel calls do with each item, until one fails or ctx ends.
func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, item := range items {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error { return do(groupCtx, item) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}
