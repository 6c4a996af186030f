package manifest_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/manifest"
	"github.com/lakegate/lakegate/internal/iceberg/manifest/manifesttest"
)

type record = map[string]any

const (
	entrySchema = `{"type":"record","name":"e","fields":[{"name":"status","type":"int"},{"name":"data_file","type":{"type":"record","name":"f","fields":[
		{"name":"content","type":"int"},{"name":"file_path","type":"string"},{"name":"file_size_in_bytes","type":"long"}]}}]}`
	oldListSchema = `{"type":"record","name":"m","fields":[{"name":"manifest_path","type":"string"},{"name":"manifest_length","type":"long"},
		{"name":"content","type":"int","default":0},{"name":"key_metadata","type":["null","bytes"],"default":null},
		{"name":"added_data_files_count","type":["null","int"],"default":null},{"name":"existing_data_files_count","type":["null","int"],"default":null}]}`
)

func entry(status, content int, location string) record {
	return record{"status": status, "data_file": record{"content": content, "file_path": location, "file_size_in_bytes": 5}}
}

// avroFile has one block for each record.
func avroFile(t testing.TB, schema string, option ocf.WriterOpt, records ...record) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, avro.MustParse(schema), option, ocf.WithBlockCount(1))
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		if err := w.Encode(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func deflated() ocf.WriterOpt { return ocf.WithCodec(ocf.DeflateCodec(1)) }

func read(data []byte, m manifest.Manifest) (files []manifest.File, err error) {
	err = manifest.Read(bytes.NewReader(data), m, func(f manifest.File) error {
		files = append(files, f)
		return nil
	})
	return files, err
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(path.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Spark wrote these as it replaced one of the two vectors in a Puffin file.
func TestReadsSparksDeletionVectors(t *testing.T) {
	manifests, err := manifest.ReadList(bytes.NewReader(fixture(t, "spark-v3-list.avro")), map[string]string{"total-delete-files": "2"})
	if err != nil {
		t.Fatal(err)
	}
	var sizes []int64
	for _, m := range manifests {
		if !m.Deletes {
			continue
		}
		files, err := read(fixture(t, "spark-v3-"+m.Location[len(m.Location)-len("m0.avro"):]), m)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range files {
			if sizes = append(sizes, f.Size); f.Content != manifest.DeletionVectors || !strings.HasSuffix(f.Location, "-deletes.puffin") {
				t.Errorf("got %+v, want deletion vectors", f)
			}
		}
	}
	if d := cmp.Diff([]int64{514, 892}, sizes); d != "" {
		t.Error(d)
	}
}

func TestReadYieldsLiveEntriesInEveryCodec(t *testing.T) {
	want := []manifest.File{{Location: "/existing", Size: 5}, {Location: "/added", Size: 5, Content: manifest.EqualityDeletes}}
	for _, codec := range []ocf.Codec{nil, ocf.DeflateCodec(1), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)} {
		data := avroFile(t, entrySchema, ocf.WithCodec(codec), entry(0, 0, "/existing"), entry(2, 0, "/deleted"), entry(1, 2, "/added"))
		got, err := read(data, manifest.Unlisted(""))
		if d := cmp.Diff(want, got); err != nil || d != "" {
			t.Errorf("%T: %v %s", codec, err, d)
		}
	}
}

// The library writes one value of each type on both sides of the wanted fields.
func TestReadStepsOverEveryType(t *testing.T) {
	const schema = `{"type":"record","name":"e","namespace":"n","fields":[{"name":"data_file","type":{"type":"record","name":"f","fields":[
		{"name":"partition","type":{"type":"record","name":"p","fields":[
			{"name":"content","type":"int"},{"name":"b","type":"boolean"},{"name":"f","type":"float"},{"name":"d","type":"double"},
			{"name":"u","type":["null",{"type":"fixed","name":"three","size":3}]},{"name":"again","type":"three"},
			{"name":"e","type":{"type":"enum","name":"choice","symbols":["x","y"]}},{"name":"s","type":"string"}]}},
		{"name":"file_path","type":["null","string"]},
		{"name":"m","type":{"type":"map","values":{"type":"array","items":"long"}}},
		{"name":"file_size_in_bytes","type":"long"}]}}]}`
	r := record{"data_file": record{
		"partition": record{
			"content": 9, "b": true, "f": float32(1), "d": 2.5, "u": []byte("abc"), "again": []byte("def"), "e": "y", "s": strings.Repeat("s", 300),
		},
		"file_path": "/a", "m": map[string][]int64{"k": {1, -1 << 62}, "empty": {}}, "file_size_in_bytes": 1 << 40,
	}}
	want := manifest.File{Location: "/a", Size: 1 << 40}
	got, err := read(avroFile(t, schema, deflated(), r, r), manifest.Unlisted(""))
	if d := cmp.Diff([]manifest.File{want, want}, got); err != nil || d != "" {
		t.Errorf("%v %s", err, d)
	}
}

// Some writers put the size of an array's items before them, which the library does not.
func TestReadStepsOverSizedArrays(t *testing.T) {
	const schema = `{"type":"record","name":"m","fields":[{"name":"a","type":{"type":"array","items":"long"}},{"name":"manifest_path","type":"string"}]}`
	file := avroFile(t, schema, ocf.WithCodec(nil), record{"a": []int64{5, 5, 5, 5, 5}, "manifest_path": "/m"})
	plain, sized := []byte{10, 10, 10, 10, 10, 10, 0}, []byte{3, 4, 10, 10, 2, 10, 0} // two items in two bytes, and then one
	if !bytes.Contains(file, plain) {
		t.Fatalf("the array is not in %q", file)
	}
	if got, err := manifest.ReadList(bytes.NewReader(bytes.Replace(file, plain, sized, 1)), nil); err != nil || len(got) != 1 || got[0].Location != "/m" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestABlockMustHoldWhatItDeclares(t *testing.T) {
	const blockSize = 1 + 1 + 6 + 16        // the count, the size, the entry and the marker
	for _, count := range []byte{0, 1, 4} { // 0, -1 and 2
		data := avroFile(t, entrySchema, ocf.WithCodec(nil), entry(1, 0, "/a"))
		if data[len(data)-blockSize] != 2 {
			t.Fatalf("the count is not where expected in %q", data)
		}
		data[len(data)-blockSize] = count
		if files, err := read(data, manifest.Unlisted("")); !errs.Is(err, errs.Corrupt) {
			t.Errorf("with the count %#x: got %v, %v", count, files, err)
		}
	}
}

func TestACutFileIsNeverAShortList(t *testing.T) {
	data := avroFile(t, entrySchema, deflated(), entry(1, 0, "/a"), entry(1, 0, "/b"))
	for _, m := range []manifest.Manifest{{Length: int64(len(data)), Files: manifest.Unknown}, {Length: manifest.Unknown, Files: 2}} {
		for length := range data {
			if files, err := read(data[:length], m); !errs.Is(err, errs.Corrupt) {
				t.Fatalf("%d of %d bytes, against %+v: got %v, %v", length, len(data), m, files, err)
			}
		}
	}
	one := record{"manifest_path": "/m", "manifest_length": 9, "added_data_files_count": 1, "existing_data_files_count": 2}
	list := avroFile(t, oldListSchema, deflated(), one, one)
	for length := range len(list) + 1 {
		got, err := manifest.ReadList(bytes.NewReader(list[:length]), map[string]string{"total-data-files": "6"})
		if whole := length == len(list); whole && len(got) != 2 || !whole && !errs.Is(err, errs.Corrupt) {
			t.Fatalf("%d of a list's %d bytes: got %v, %v", length, len(list), got, err)
		}
	}
}

func TestAListNeedNotHaveCounts(t *testing.T) {
	list := avroFile(t, oldListSchema, deflated(), record{"manifest_path": "/m", "manifest_length": 9})
	got, err := manifest.ReadList(bytes.NewReader(list), map[string]string{"total-data-files": "6"})
	if d := cmp.Diff([]manifest.Manifest{{Location: "/m", Length: 9, Files: manifest.Unknown}}, got); err != nil || d != "" {
		t.Errorf("%v %s", err, d)
	}
}

func TestRefusals(t *testing.T) {
	asManifest := func(data []byte) error {
		_, err := read(data, manifest.Unlisted(""))
		return err
	}
	asList := func(data []byte) error {
		_, err := manifest.ReadList(bytes.NewReader(data), nil)
		return err
	}
	listOf := func(field string, value any) []byte {
		return avroFile(t, oldListSchema, deflated(), record{"manifest_path": "/m", "manifest_length": 9, field: value})
	}
	for _, c := range []struct {
		err  error
		kind errs.Kind
		text string
	}{
		{asManifest(avroFile(t, entrySchema, deflated(), entry(3, 0, "/a"))), errs.Unsupported, "unknown status 3"},
		{asManifest(avroFile(t, entrySchema, deflated(), entry(1, 3, "/a"))), errs.Unsupported, "unknown content type 3"},
		{asManifest(avroFile(t, entrySchema, ocf.WithMetadata(map[string][]byte{"format-version": []byte("4")}))), errs.Unsupported, "format 4"},
		{asManifest([]byte("AGS1....")), errs.Unsupported, "encrypted"},
		{asManifest([]byte("PAR1....")), errs.Unsupported, "Parquet"},
		{asManifest(listOf("content", 0)), errs.Corrupt, "no file_path"},
		{asList(avroFile(t, entrySchema, deflated(), entry(1, 0, "/a"))), errs.Corrupt, "no manifest_path"},
		{asList(listOf("key_metadata", []byte("key"))), errs.Unsupported, "encrypted"},
		{asList(listOf("content", 2)), errs.Unsupported, "unknown content type 2"},
	} {
		if !errs.Is(c.err, c.kind) || !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("got %s error %v, want %s with %q", errs.KindOf(c.err), c.err, c.kind, c.text)
		}
	}
}

func TestAFailedReadIsNeitherDamageNorTheEnd(t *testing.T) {
	data := avroFile(t, entrySchema, deflated(), entry(1, 0, "/a"), entry(1, 0, "/b"))
	for length := range len(data) + 1 {
		r := io.MultiReader(bytes.NewReader(data[:length]), iotest.ErrReader(errs.Unavailable.Errorf("hung up: %w", io.EOF)))
		if err := manifest.Read(r, manifest.Unlisted(""), func(manifest.File) error { return nil }); !errs.Is(err, errs.Unavailable) {
			t.Fatalf("after %d bytes: got %v", length, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(avroFile(f, entrySchema, ocf.WithCodec(nil), entry(1, 0, "/a")))
	f.Add(fixture(f, "spark-v3-m0.avro"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := read(data, manifest.Unlisted(""))
		if err != nil && !errs.Is(err, errs.Corrupt) && !errs.Is(err, errs.Unsupported) {
			t.Errorf("unclassified: %v", err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	entries := make([]manifesttest.Entry, 10_000)
	for i := range entries {
		entries[i].Location = fmt.Sprintf("s3://bucket/lake/table/data/00000-%d-0b1c7a52-3f0e-4d6b-9a57-5c2f8e41d9aa-0-00001.parquet", i)
	}
	data, m := manifesttest.Writer{Format: 2, Columns: 10}.Manifest("", entries...)
	b.ReportAllocs()
	for b.Loop() {
		if err := manifest.Read(bytes.NewReader(data), m, func(manifest.File) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*len(entries))/b.Elapsed().Seconds(), "entries/s")
}
