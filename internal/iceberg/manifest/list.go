package manifest

import (
	"cmp"
	"io"
	"strconv"

	"github.com/lakegate/lakegate/internal/errs"
)

// Manifest is what a manifest list says of one manifest.
type Manifest struct {
	Location string
	Length   int64 // in bytes, or Unknown
	Files    int64 // its live entries, or Unknown
	Deletes  bool  // it names delete files, not data files
}

// Unlisted describes a manifest that no list does.
func Unlisted(location string) Manifest {
	return Manifest{Location: location, Length: Unknown, Files: Unknown}
}

type listEntry struct {
	Path        string `avro:"manifest_path"`
	Length      int64  `avro:"manifest_length"`
	Content     int32  `avro:"content"`
	KeyMetadata []byte `avro:"key_metadata"`
	Added       *int64 `avro:"added_files_count"`
	Existing    *int64 `avro:"existing_files_count"`
	// Older writers give the counts these names.
	AddedData    *int64 `avro:"added_data_files_count"`
	ExistingData *int64 `avro:"existing_data_files_count"`
}

// ReadList returns the manifests in the manifest list that r holds. summary is
// that of the list's snapshot, and may be nil.
func ReadList(r io.Reader, summary map[string]string) ([]Manifest, error) {
	var manifests []Manifest
	_, err := decode(r, func(e *listEntry) error {
		switch {
		case e.Path == "":
			return errs.Corrupt.Errorf("an entry has no manifest_path")
		case len(e.KeyMetadata) > 0:
			return errs.Unsupported.Errorf("manifest %s is encrypted", e.Path)
		case e.Content != 0 && e.Content != 1:
			return errs.Unsupported.Errorf("manifest %s has the unknown content type %d", e.Path, e.Content)
		}
		m := Manifest{Location: e.Path, Length: e.Length, Files: Unknown, Deletes: e.Content == 1}
		if added, existing := cmp.Or(e.Added, e.AddedData), cmp.Or(e.Existing, e.ExistingData); added != nil && existing != nil {
			m.Files = *added + *existing
		}
		manifests = append(manifests, m)
		return nil
	})
	if err == nil {
		err = cmp.Or(
			checkTotal(manifests, false, summary, "total-data-files"),
			checkTotal(manifests, true, summary, "total-delete-files"),
		)
	}
	if err != nil {
		return nil, err
	}
	return manifests, nil
}

// checkTotal notices a list that was cut between two blocks. That leaves valid
// Avro, and nothing records a list's length.
func checkTotal(manifests []Manifest, deletes bool, summary map[string]string, key string) error {
	var files int64
	for _, m := range manifests {
		if m.Files == Unknown {
			return nil
		} else if m.Deletes == deletes {
			files += m.Files
		}
	}
	if total, err := strconv.ParseInt(summary[key], 10, 64); err == nil && files < total {
		return errs.Corrupt.Errorf("its manifests hold %d files, and its snapshot's %s is %d", files, key, total)
	}
	return nil
}
