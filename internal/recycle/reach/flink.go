package reach

import (
	"context"
	"fmt"
	"regexp"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Flink names a pending manifest after its job, operator, subtask, attempt,
// checkpoint and a counter. Old releases leave out the operator, and the
// dynamic sink adds a suffix.
var flinkManifestName = regexp.MustCompile(`^.+-\d{5,}-\d+-\d+-\d{5,}(-.+)?\.avro$`)

// Flink visits the manifests in which Flink keeps the files that it has written
// for t but not yet committed, and those files. Only a checkpoint names such a
// manifest, and a job cannot restore without it.
//
// Flink deletes the manifest once it has committed. So that no file slips
// between the two, load the table again after this, and walk that.
func (w *Walker) Flink(ctx context.Context, t *iceberg.Table) error {
	var pending []string
	for _, folder := range flinkFolders(t) {
		for entry, err := range w.objects.ListFolder(ctx, folder) {
			if err != nil {
				return fmt.Errorf("looking for Flink's pending manifests: %w", err)
			}
			// An empty one is being written, or its writer died: no checkpoint names it.
			if entry.Size != 0 && flinkManifestName.MatchString(baseName(entry.Key)) {
				pending = append(pending, entry.Location)
			}
		}
	}
	queue, err := w.enqueue(unlisted(pending), FlinkManifest, 0)
	if err != nil {
		return err
	}
	return inParallel(ctx, queue, w.readManifest)
}

// flinkFolders includes the default, which a job may have used before a property was set.
func flinkFolders(t *iceberg.Table) []string {
	folders := []string{objstore.Join(t.Location(), "metadata")}
	for _, key := range []string{"write.metadata.path", "flink.manifests.location"} {
		if folder := t.Properties()[key]; folder != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}
