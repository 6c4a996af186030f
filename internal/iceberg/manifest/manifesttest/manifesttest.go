// Package manifesttest writes the manifests and manifest lists of an
// unpartitioned table, in a form that Java reads.
package manifesttest

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/crc32"
	"strconv"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/lakegate/lakegate/internal/iceberg/manifest"
)

// Writer writes the files of one snapshot.
type Writer struct {
	Format               int
	SnapshotID, Sequence int64
	Schema               []byte // the table's, as JSON
	Columns              int    // how many have statistics in each entry
}

// Entry is a file in a manifest.
type Entry struct {
	manifest.File
	Deleted bool
}

// Manifest returns a manifest of the entries, which are all data or all
// deletes, and what a list says of it if it is stored at location.
func (w Writer) Manifest(location string, entries ...Entry) ([]byte, manifest.Manifest) {
	m := manifest.Manifest{Location: location, Deletes: len(entries) > 0 && entries[0].Content != manifest.Data}
	header := map[string][]byte{"schema": w.Schema, "partition-spec": []byte("[]"), "partition-spec-id": []byte("0"), "content": []byte("data")}
	if m.Deletes {
		header["content"] = []byte("deletes")
	}
	records := make([]entryRecord, len(entries))
	for i, e := range entries {
		records[i] = w.entry(e)
		if !e.Deleted {
			m.Files++
		}
	}
	data := encode(entrySchema, w.Format, header, records)
	m.Length = int64(len(data))
	return data, m
}

func (w Writer) entry(e Entry) entryRecord {
	r := entryRecord{Status: 1, SnapshotID: &w.SnapshotID}
	if e.Deleted {
		r.Status = 2
	}
	r.File = fileRecord{Content: int32(e.Content), Path: e.Location, Format: "PARQUET", Records: 1, Size: e.Size}
	if e.Content == manifest.DeletionVectors {
		r.File.Content, r.File.Format = int32(manifest.PositionDeletes), "PUFFIN"
	}
	seed := crc32.ChecksumIEEE([]byte(e.Location)) // so that statistics compress no better than real ones
	for id := range int32(w.Columns) {
		seed = seed*31 + 7
		bound := binary.LittleEndian.AppendUint64(nil, uint64(seed>>12))
		r.File.Sizes = append(r.File.Sizes, pair[int64]{id + 1, int64(seed >> 20)})
		r.File.Values = append(r.File.Values, pair[int64]{id + 1, 1})
		r.File.Lower = append(r.File.Lower, pair[[]byte]{id + 1, bound})
	}
	r.File.Upper = r.File.Lower
	return r
}

// List returns a manifest list.
func (w Writer) List(manifests ...manifest.Manifest) []byte {
	records := make([]listRecord, len(manifests))
	for i, m := range manifests {
		records[i] = listRecord{
			Path: m.Location, Length: m.Length, Sequence: w.Sequence, MinSequence: w.Sequence,
			SnapshotID: w.SnapshotID, Added: m.Files, AddedRows: m.Files,
		}
		if m.Deletes {
			records[i].Content = 1
		}
	}
	return encode(listSchema, w.Format, map[string][]byte{}, records)
}

func encode[R any](schema *avro.Schema, format int, header map[string][]byte, records []R) []byte {
	header["format-version"] = []byte(strconv.Itoa(format))
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, schema, ocf.WithMetadata(header), ocf.WithCodec(ocf.DeflateCodec(flate.BestSpeed)))
	must(err)
	for i := range records {
		must(w.Encode(&records[i]))
	}
	must(w.Close())
	return file.Bytes()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
