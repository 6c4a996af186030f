package manifest

import (
	"cmp"
	"errors"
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
	path, key                        string
	length, content, added, existing int64
}

func (e *listEntry) reset() { *e = listEntry{length: Unknown, added: Unknown, existing: Unknown} }

func (e *listEntry) fields() fields {
	return fields{
		"manifest_path": &e.path, "manifest_length": &e.length, "content": &e.content, "key_metadata": &e.key,
		"added_files_count": &e.added, "existing_files_count": &e.existing,
		"added_data_files_count": &e.added, "existing_data_files_count": &e.existing, // as older writers name them
	}
}

// ReadList returns the manifests in the manifest list that r holds. summary is
// that of the list's snapshot, and may be nil.
func ReadList(r io.Reader, summary map[string]string) ([]Manifest, error) {
	var manifests []Manifest
	var e listEntry
	_, err := decode(r, &e, func() error {
		switch {
		case e.path == "":
			return errs.Corrupt.Errorf("an entry has no manifest_path")
		case e.key != "":
			return errs.Unsupported.Errorf("manifest %s is encrypted", e.path)
		case e.content != 0 && e.content != 1:
			return errs.Unsupported.Errorf("manifest %s has the unknown content type %d", e.path, e.content)
		}
		m := Manifest{Location: e.path, Length: e.length, Files: Unknown, Deletes: e.content == 1}
		if e.added >= 0 && e.existing >= 0 {
			m.Files = e.added + e.existing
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

// ErrShortList says that a list has fewer files than its snapshot's summary.
// Either the list was cut, or a writer miscounted.
var ErrShortList = errors.New("it may have been cut short")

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
		return errs.Corrupt.Errorf("%w: its manifests hold %d files, and its snapshot's %s is %d", ErrShortList, files, key, total)
	}
	return nil
}
