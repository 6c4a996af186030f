package iceberg

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

// ReadFile returns the JSON in a stored metadata file. Gzip is recognised by
// content, as writers disagree on its suffix. It fails with errs.TooLarge if
// the JSON is longer than limit, and errs.Invalid if the gzip is damaged.
func ReadFile(stored []byte, limit int64) ([]byte, error) {
	data := stored
	if bytes.HasPrefix(stored, []byte{0x1f, 0x8b}) {
		var err error
		if data, err = gunzip(stored, min(limit, math.MaxInt64-1)+1); err != nil {
			return nil, invalid("the metadata file is damaged gzip: %w", err)
		}
	}
	if int64(len(data)) > limit {
		return nil, errs.TooLarge.Errorf("the metadata is past limits.metadata_size of %d bytes", limit)
	}
	return data, nil
}

func gunzip(stored []byte, most int64) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, most))
}

// FileBytes returns what to store for m: its JSON, compressed if its
// properties ask for that.
func FileBytes(m Metadata) []byte {
	if !compressed(m) {
		return m.JSON()
	}
	var file bytes.Buffer
	// None of these can fail: the level is valid, and a Buffer takes any write.
	w, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed)
	_, _ = w.Write(m.JSON())
	_ = w.Close()
	return file.Bytes()
}

func compressed(m Metadata) bool {
	if codec, ok := m.Properties()[propCodec]; ok {
		return strings.EqualFold(codec, "gzip")
	}
	_, isView := m.(*View)
	return isView
}

// NextFile names the file for m. prevLocation is the file that it replaces, or
// empty; unique keeps it apart from those of rival writers.
func NextFile(m Metadata, prevLocation, unique string) string {
	folder := m.Properties()[propMetadataPath]
	if folder == "" {
		folder = joinLocation(m.Location(), "metadata")
	}
	suffix := ".metadata.json"
	if compressed(m) {
		suffix = ".gz" + suffix
	}
	return joinLocation(folder, fmt.Sprintf("%05d-%s%s", nextVersion(prevLocation), unique, suffix))
}

// MetadataEndings are how the name of a metadata file ends, by convention.
var MetadataEndings = []string{".metadata.json", ".metadata.json.gz"}

// IsMetadataFile reports whether location has one of the [MetadataEndings].
func IsMetadataFile(location string) bool {
	return slices.ContainsFunc(MetadataEndings, func(ending string) bool { return strings.HasSuffix(location, ending) })
}

func joinLocation(folder, name string) string {
	return strings.TrimSuffix(trimSlashes(folder), "/") + "/" + name
}

// nextVersion starts again from 0 after a file that is named another way.
func nextVersion(prevLocation string) uint64 {
	digits, _, _ := strings.Cut(prevLocation[strings.LastIndexByte(prevLocation, '/')+1:], "-")
	version, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return 0
	}
	return version + 1
}

// HomeOf guesses the location of the table whose metadata file this is: its folder, less a final "metadata".
func HomeOf(file string) string {
	return strings.TrimSuffix(file[:max(0, strings.LastIndexByte(file, '/'))], "/metadata")
}

// NamedLocations returns each place where m tells writers to put files, by the
// name of the field or property that says so.
func NamedLocations(m Metadata) map[string]string {
	return chosenLocations(m.Location(), m.Properties())
}
