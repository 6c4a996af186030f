// Package reach finds the files that a table needs. It only reads.
//
// It errs toward keeping: whatever it cannot read, resolve or understand is an
// error, after which the caller must delete nothing. An error of kind
// errs.Unsupported says that the table is sound, but cannot be read whole.
package reach

import (
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/manifest"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Kind is what a file is to its table, in words for a report.
type Kind string

// The kinds.
const (
	Metadata            Kind = "metadata file"
	PreviousMetadata    Kind = "previous metadata file"
	VersionHint         Kind = "version hint"
	ManifestList        Kind = "manifest list"
	Manifest            Kind = "manifest"
	FlinkManifest       Kind = "pending Flink manifest"
	Data                Kind = "data file"
	PositionDeletes     Kind = "position delete file"
	EqualityDeletes     Kind = "equality delete file"
	DeletionVectors     Kind = "deletion vector file"
	Statistics          Kind = "statistics file"
	PartitionStatistics Kind = "partition statistics file"
)

var contentKinds = [...]Kind{
	manifest.Data:            Data,
	manifest.PositionDeletes: PositionDeletes,
	manifest.EqualityDeletes: EqualityDeletes,
	manifest.DeletionVectors: DeletionVectors,
}

// File is a file that a table names.
type File struct {
	Location string            // as the table spells it
	Place    objstore.Location // with aliases resolved
	Size     int64             // as the table states it, or -1
	Kind     Kind
	Snapshot int64 // one of those that need it, or 0
}

func newFile(location string, size int64, kind Kind, snapshot int64) (File, error) {
	f := File{Location: location, Size: size, Kind: kind, Snapshot: snapshot}
	var err error
	if f.Place, err = objstore.ParseLocation(location); err != nil {
		return File{}, errs.Corrupt.Errorf("cannot tell where a %s is: %w", f, err)
	}
	return f, nil
}

// String says why the table names f.
func (f File) String() string {
	if f.Snapshot == 0 {
		return string(f.Kind)
	}
	return fmt.Sprintf("%s of snapshot %d", f.Kind, f.Snapshot)
}

func baseName(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }

// MetadataFiles returns the files that t has apart from those of its snapshots:
// its version hint, its log, and last its own file, which is at location unless
// that is empty. Only the last need exist.
func MetadataFiles(t *iceberg.Table, location string) ([]File, error) {
	files := []File{{Location: objstore.Join(t.Location(), "metadata", "version-hint.text"), Kind: VersionHint}}
	for _, previous := range t.PreviousFiles() {
		files = append(files, File{Location: previous, Kind: PreviousMetadata})
	}
	if location != "" {
		files = append(files, File{Location: location, Kind: Metadata})
	}
	for i, f := range files {
		var err error
		if files[i], err = newFile(f.Location, manifest.Unknown, f.Kind, 0); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func statisticsFiles(t *iceberg.Table) ([]File, error) {
	var files []File
	for _, s := range t.Statistics() {
		kind := Statistics
		if s.Partition {
			kind = PartitionStatistics
		}
		f, err := newFile(s.Location, s.Size, kind, s.SnapshotID)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}
