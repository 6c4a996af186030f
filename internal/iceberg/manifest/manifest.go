// Package manifest reads which files a manifest list or a manifest names, in
// formats 1 to 3.
//
// It decodes those few fields with a plain Avro library and skips the rest.
// iceberg-go's readers would link Arrow and Parquet into the server, and build
// a whole entry where a path and a size are wanted.
//
// A file that is damaged or cut short is errs.Corrupt, never a short list. One
// that is sound but cannot be understood is errs.Unsupported. A failure of the
// reader itself is returned as it is.
package manifest

import (
	"io"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

// Unknown stands for a length or a count that nothing states.
const Unknown = -1

// Content is what a file in a manifest holds.
type Content int32

// The contents. The first three have these numbers in a manifest, where
// deletion vectors are position deletes in a Puffin file.
const (
	Data Content = iota
	PositionDeletes
	EqualityDeletes
	DeletionVectors
)

// File is a data or delete file.
type File struct {
	Location string
	Size     int64
	Content  Content
}

// The status of an entry.
const (
	statusExisting = iota
	statusAdded
	statusDeleted
)

type entry struct {
	Status int32 `avro:"status"`
	File   struct {
		Content Content `avro:"content"`
		Path    string  `avro:"file_path"`
		Format  string  `avro:"file_format"`
		Size    int64   `avro:"file_size_in_bytes"`
	} `avro:"data_file"`
}

// Read calls yield with each live file of the manifest m, whose content r
// holds. An entry that records a deletion keeps no file alive, so it is left
// out, as it is by Spark's maintenance. A Puffin file comes once for each of its vectors.
//
// What was yielded is known to be whole only once Read has returned nil.
func Read(r io.Reader, m Manifest, yield func(File) error) error {
	var live int64
	length, err := decode(r, func(e *entry) error {
		switch {
		case e.Status < statusExisting || e.Status > statusDeleted:
			return errs.Unsupported.Errorf("an entry has the unknown status %d", e.Status)
		case e.File.Content < Data || e.File.Content > EqualityDeletes:
			return errs.Unsupported.Errorf("an entry has the unknown content type %d", e.File.Content)
		case e.File.Path == "":
			return errs.Corrupt.Errorf("an entry has no file_path")
		case e.Status == statusDeleted:
			return nil
		}
		live++
		file := File{Location: e.File.Path, Size: e.File.Size, Content: e.File.Content}
		if file.Content == PositionDeletes && strings.EqualFold(e.File.Format, "puffin") {
			file.Content = DeletionVectors
		}
		return yield(file)
	})
	switch {
	case err != nil:
		return err
	case m.Length != Unknown && length != m.Length:
		return errs.Corrupt.Errorf("it is %d bytes long, and its manifest list says %d", length, m.Length)
	case live < m.Files:
		return errs.Corrupt.Errorf("it has %d live entries, and its manifest list says %d", live, m.Files)
	}
	return nil
}
