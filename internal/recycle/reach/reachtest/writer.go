package reachtest

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/manifest"
	"github.com/lakegate/lakegate/internal/iceberg/manifest/manifesttest"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/objstore"
)

// A writer stores the files of one snapshot.
type writer struct {
	manifesttest.Writer
	objects   *objstore.Client
	folder    string
	nextRowID int64
}

func newWriter(objects *objstore.Client, base *iceberg.Table, snapshotID int64) *writer {
	var counters struct {
		Format       int   `json:"format-version"`
		LastSequence int64 `json:"last-sequence-number"`
		NextRowID    int64 `json:"next-row-id"`
	}
	if err := jsondec.Decode(base.JSON(), &counters); err != nil {
		panic(err)
	}
	schema := base.CurrentSchema()
	w := &writer{
		Writer:  manifesttest.Writer{Format: counters.Format, SnapshotID: snapshotID, Schema: schema.JSON(), Columns: len(schema.Fields)},
		objects: objects, nextRowID: counters.NextRowID,
		folder: cmp.Or(base.Properties()["write.metadata.path"], objstore.Join(base.Location(), "metadata")),
	}
	if w.Format > 1 {
		w.Sequence = counters.LastSequence + 1
	}
	return w
}

// inherit returns parent's manifests, having rewritten those that name a removed file.
func (w *writer) inherit(ctx context.Context, parent *iceberg.Snapshot, removed []string) ([]manifest.Manifest, error) {
	if parent == nil {
		return nil, nil
	}
	list, err := w.objects.Get(ctx, parent.ManifestList, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	manifests, err := manifest.ReadList(bytes.NewReader(list), parent.Summary)
	if err != nil {
		return nil, err
	}
	manifests = slices.DeleteFunc(manifests, func(m manifest.Manifest) bool { return m.Files == 0 })
	if len(removed) == 0 {
		return manifests, nil
	}
	for i, m := range manifests {
		if manifests[i], err = w.without(ctx, m, removed); err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

func (w *writer) without(ctx context.Context, m manifest.Manifest, removed []string) (manifest.Manifest, error) {
	data, err := w.objects.Get(ctx, m.Location, math.MaxInt32)
	if err != nil {
		return m, err
	}
	var entries []manifesttest.Entry
	err = manifest.Read(bytes.NewReader(data), m, func(f manifest.File) error {
		entries = append(entries, manifesttest.Entry{File: f, Deleted: slices.Contains(removed, f.Location)})
		return nil
	})
	if err != nil || !slices.ContainsFunc(entries, func(e manifesttest.Entry) bool { return e.Deleted }) {
		return m, err
	}
	return w.putManifest(ctx, entries)
}

// add stores files, and returns their manifests.
func (w *writer) add(ctx context.Context, files []File, perManifest int) ([]manifest.Manifest, error) {
	entries, err := w.store(ctx, files)
	if err != nil {
		return nil, err
	}
	isData := func(e manifesttest.Entry) bool { return e.Content == manifest.Data }
	data := slices.DeleteFunc(slices.Clone(entries), func(e manifesttest.Entry) bool { return !isData(e) })
	var manifests []manifest.Manifest
	for _, group := range [][]manifesttest.Entry{data, slices.DeleteFunc(entries, isData)} {
		for chunk := range slices.Chunk(group, cmp.Or(perManifest, math.MaxInt32)) {
			m, err := w.putManifest(ctx, chunk)
			if err != nil {
				return nil, err
			}
			manifests = append(manifests, m)
		}
	}
	return manifests, nil
}

func (w *writer) store(ctx context.Context, files []File) ([]manifesttest.Entry, error) {
	entries := make([]manifesttest.Entry, len(files))
	for i, f := range files {
		entries[i].File = manifest.File{Location: f.Location, Size: f.Size, Content: f.Content}
		if f.Absent {
			continue
		}
		if err := w.objects.Put(ctx, f.Location, make([]byte, f.Size)); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (w *writer) putManifest(ctx context.Context, entries []manifesttest.Entry) (manifest.Manifest, error) {
	data, m := w.Manifest(objstore.Join(w.folder, uuid.NewString()+"-m0.avro"), entries...)
	return m, w.objects.Put(ctx, m.Location, data)
}
