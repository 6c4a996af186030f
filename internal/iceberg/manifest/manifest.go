// Package manifest reads which files a manifest list or a manifest names, in
// formats 1 to 3.
//
// It steps through the records itself, because nearly all of a manifest is
// statistics that need only be skipped. An Avro library takes twice as long
// over them, and iceberg-go's readers would also link Arrow into the server.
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
type Content int64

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
	status, content, size int64
	path, format          string
}

func (e *entry) reset() { *e = entry{size: Unknown} }

func (e *entry) fields() fields {
	return fields{
		"status":    &e.status,
		"data_file": fields{"content": &e.content, "file_path": &e.path, "file_format": &e.format, "file_size_in_bytes": &e.size},
	}
}

// Read calls yield with each live file of the manifest m, whose content r
// holds. An entry that records a deletion keeps no file alive, so it is left
// out, as it is by Spark's maintenance. A Puffin file comes once for each of its vectors.
//
// What was yielded is known to be whole only once Read has returned nil.
func Read(r io.Reader, m Manifest, yield func(File) error) error {
	var e entry
	var live int64
	length, err := decode(r, &e, func() error {
		file := File{Location: e.path, Size: e.size, Content: Content(e.content)}
		switch {
		case e.status < statusExisting || e.status > statusDeleted:
			return errs.Unsupported.Errorf("an entry has the unknown status %d", e.status)
		case file.Content < Data || file.Content > EqualityDeletes:
			return errs.Unsupported.Errorf("an entry has the unknown content type %d", e.content)
		case e.path == "":
			return errs.Corrupt.Errorf("an entry has no file_path")
		case e.status == statusDeleted:
			return nil
		case file.Content == PositionDeletes && strings.EqualFold(e.format, "puffin"):
			file.Content = DeletionVectors
		}
		live++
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
