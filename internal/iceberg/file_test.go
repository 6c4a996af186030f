package iceberg_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
)

func withProperties(t *testing.T, base *iceberg.Table, properties string) *iceberg.Table {
	t.Helper()
	return commit(t, base, updates(`{"action":"set-properties","updates":{`+properties+`}}`))
}

func TestFilesRoundTrip(t *testing.T) {
	table, view := parse(t, tableV3), parseView(t, someView)
	for _, c := range []struct {
		metadata iceberg.Metadata
		gzipped  bool
	}{
		{table, false},
		{withProperties(t, table, `"write.metadata.compression-codec":"GZIP"`), true},
		{view, true},
		{commitView(t, view, `{"action":"set-properties","updates":{"write.metadata.compression-codec":"none"}}`), false},
	} {
		stored, size := iceberg.FileBytes(c.metadata), int64(len(c.metadata.JSON()))
		if gzipped := stored[0] == 0x1f; gzipped != c.gzipped {
			t.Errorf("%v: gzipped is %v", c.metadata.Properties(), gzipped)
		}
		if read, err := iceberg.ReadFile(stored, size); err != nil || !bytes.Equal(read, c.metadata.JSON()) {
			t.Errorf("read back %s, %v", read, err)
		}
		_, err := iceberg.ReadFile(stored, size-1)
		wantError(t, err, errs.TooLarge, fmt.Sprint(size-1))
	}
}

func TestDamagedGzip(t *testing.T) {
	stored := iceberg.FileBytes(parseView(t, someView))
	_, err := iceberg.ReadFile(stored[:len(stored)-3], 1<<20)
	wantError(t, err, errs.Invalid, "damaged gzip")
}

func TestNextFile(t *testing.T) {
	table := parse(t, tableV3)
	for _, c := range []struct {
		metadata   iceberg.Metadata
		prev, want string
	}{
		{table, "", location + "/metadata/00000-u.metadata.json"},
		{table, baseFile, location + "/metadata/00008-u.metadata.json"},
		{table, "s3://a-b/99999-x.metadata.json.gz", location + "/metadata/100000-u.metadata.json"},
		{table, "s3://7-b/v3.metadata.json", location + "/metadata/00000-u.metadata.json"},
		{withProperties(t, table, `"write.metadata.path":"s3://m/p//"`), "", "s3://m/p/00000-u.metadata.json"},
		{parseView(t, edited(t, someView, "bucket/v", "bucket/v/")), "", "s3://bucket/v/metadata/00000-u.gz.metadata.json"},
	} {
		if got := iceberg.NextFile(c.metadata, c.prev, "u"); got != c.want {
			t.Errorf("after %q: got %s, want %s", c.prev, got, c.want)
		}
	}
}

func TestNamedLocations(t *testing.T) {
	table := withProperties(t, parse(t, tableV3), `"write.data.path":"s3://d","write.object-storage.path":"s3://o"`)
	want := map[string]string{"location": location, "write.data.path": "s3://d", "write.object-storage.path": "s3://o"}
	if d := cmp.Diff(want, iceberg.NamedLocations(table)); d != "" {
		t.Error(d)
	}
}

func TestFilesFallOffTheLog(t *testing.T) {
	const keepTwo = `"write.metadata.previous-versions-max":"2"`
	base := parse(t, tableV3)
	kept := withProperties(t, base, keepTwo)
	if d := cmp.Diff([]string{location + "/metadata/6.json", baseFile}, kept.PreviousFiles()); d != "" {
		t.Error(d)
	}
	if files := kept.ObsoleteFiles(base); files != nil {
		t.Errorf("%v are obsolete, though the table asks for no deletion", files)
	}
	deleting := withProperties(t, base, keepTwo+`,"write.metadata.delete-after-commit.enabled":"True"`)
	if d := cmp.Diff([]string{location + "/metadata/5.json"}, deleting.ObsoleteFiles(base)); d != "" {
		t.Error(d)
	}
}
