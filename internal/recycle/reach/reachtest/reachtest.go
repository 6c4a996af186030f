// Package reachtest writes tables as an engine does, for tests and benchmarks:
// data files, real manifests and a list, and then the commit that names them.
package reachtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/manifest"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/objstore"
)

// File is a data or delete file, which holds Size zeros.
type File struct {
	Location string
	Size     int64
	Content  manifest.Content
	Absent   bool // it is only named, and not stored
}

// Snapshot describes a snapshot to write.
type Snapshot struct {
	ID      int64     // random by default
	Branch  string    // main by default; a new one starts from main
	Time    time.Time // now by default
	Add     []File
	Remove  []string // locations, spelled as they were added
	Summary map[string]string
	// PerManifest is the most files in a new manifest. By default there is no limit.
	PerManifest int
}

// Write stores the files of a snapshot on top of base, and returns the commit
// that adds it. Manifests that it does not change are shared with its parent.
func Write(ctx context.Context, objects *objstore.Client, base *iceberg.Table, s Snapshot) (iceberg.TableChange, error) {
	s.ID, s.Branch = cmp.Or(s.ID, int64(uuid.New().ID())+1), cmp.Or(s.Branch, "main")
	w := newWriter(objects, base, s.ID)
	parent := parentOn(base, s.Branch)
	inherited, err := w.inherit(ctx, parent, s.Remove)
	if err != nil {
		return iceberg.TableChange{}, err
	}
	added, err := w.add(ctx, s.Add, s.PerManifest)
	if err != nil {
		return iceberg.TableChange{}, err
	}
	manifests := slices.Concat(added, inherited)
	list := objstore.Join(w.folder, fmt.Sprintf("snap-%d-1-%s.avro", s.ID, uuid.NewString()))
	if err := objects.Put(ctx, list, w.List(manifests...)); err != nil {
		return iceberg.TableChange{}, err
	}

	snapshot := object{
		"snapshot-id": s.ID, "sequence-number": w.Sequence, "timestamp-ms": cmp.Or(s.Time, time.Now()).UnixMilli(),
		"manifest-list": list, "summary": summarize(s, manifests),
	}
	if parent != nil {
		snapshot["parent-snapshot-id"] = parent.ID
	}
	if w.Format >= 3 {
		snapshot["first-row-id"], snapshot["added-rows"] = w.nextRowID, len(s.Add)
	}
	requirement := object{"type": "assert-ref-snapshot-id", "ref": s.Branch, "snapshot-id": nil}
	if head, ok := base.Head(s.Branch); ok {
		requirement["snapshot-id"] = head
	}
	body, err := json.Marshal(object{
		"requirements": []object{{"type": "assert-table-uuid", "uuid": base.UUID()}, requirement},
		"updates": []object{
			{"action": "add-snapshot", "snapshot": snapshot},
			{"action": "set-snapshot-ref", "ref-name": s.Branch, "type": "branch", "snapshot-id": s.ID},
		},
	})
	if err != nil {
		return iceberg.TableChange{}, err
	}
	return Change(string(body)), nil
}

type object = map[string]any

// Change decodes the body of a commit, and panics if it is malformed.
func Change(body string) (change iceberg.TableChange) {
	if err := jsondec.Decode([]byte(body), &change); err != nil {
		panic(err)
	}
	return change
}

// FlinkManifest stores files and a manifest of them, as Flink does at a
// checkpoint before it commits, and returns the manifest's location.
func FlinkManifest(ctx context.Context, objects *objstore.Client, t *iceberg.Table, checkpoint int64, files ...File) (string, error) {
	w := newWriter(objects, t, 0)
	entries, err := w.store(ctx, files)
	if err != nil {
		return "", err
	}
	job, operator := uuid.New(), uuid.New()
	location := objstore.Join(cmp.Or(t.Properties()["flink.manifests.location"], w.folder),
		fmt.Sprintf("%x-%x-00000-0-%d-00001.avro", job[:], operator[:], checkpoint))
	data, _ := w.Manifest(location, entries...)
	return location, objects.Put(ctx, location, data)
}

func parentOn(t *iceberg.Table, branch string) *iceberg.Snapshot {
	head, ok := t.Head(branch)
	if !ok {
		head, ok = t.Head("main")
	}
	for _, s := range t.Snapshots() {
		if ok && s.ID == head {
			return &s
		}
	}
	return nil
}

func summarize(s Snapshot, manifests []manifest.Manifest) map[string]string {
	totals := map[bool]int64{}
	for _, m := range manifests {
		totals[m.Deletes] += m.Files
	}
	summary := map[string]string{
		"operation":          "append",
		"total-data-files":   strconv.FormatInt(totals[false], 10),
		"total-delete-files": strconv.FormatInt(totals[true], 10),
	}
	if len(s.Remove) > 0 {
		summary["operation"] = "overwrite"
	}
	maps.Copy(summary, s.Summary)
	return summary
}
