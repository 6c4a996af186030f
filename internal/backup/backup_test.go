package backup

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
)

var sampleRows = []Row{
	{int64(math.MaxInt64), "line\nbreak \x1f \"é\" <😀>", nil},
	{int64(math.MinInt64), "", `{"sha256":"0"}`},
}

func sample(t *testing.T) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := NewWriter(&file, 3, time.Unix(1e9, 0))
	err = errors.Join(err, w.Table(Table{"empty", []string{"a"}}), w.Table(Table{"full", []string{"a", "b", "c"}}),
		w.Row(sampleRows[0]), w.Row(sampleRows[1]), w.Close())
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestValuesComeBackExactly(t *testing.T) {
	r, err := NewReader(bytes.NewReader(sample(t)))
	if err != nil {
		t.Fatal(err)
	}
	var got []Row
	summary, err := r.Rows(func(_ Table, row Row) error {
		got = append(got, row)
		return nil
	})
	if diff := cmp.Diff(sampleRows, got); err != nil || diff != "" {
		t.Errorf("error %v, rows:\n%s", err, diff)
	}
	want := Summary{Schema: 3, CreatedAt: time.Unix(1e9, 0), Rows: map[string]int64{"empty": 0, "full": 2}, SHA256: summary.SHA256}
	if diff := cmp.Diff(want, summary); diff != "" {
		t.Error(diff)
	}
}

func TestEveryCutAndEveryFlippedBitIsRefused(t *testing.T) {
	whole := sample(t)
	refuse := func(file []byte) {
		t.Helper()
		if _, err := Verify(bytes.NewReader(file)); !errs.Is(err, errs.Corrupt) && !errs.Is(err, errs.Unsupported) {
			t.Fatalf("got %v for:\n%s", err, file)
		}
	}
	refuse(slices.Concat(whole, whole))
	for i := range whole {
		refuse(whole[:i])
		for bit := range 8 {
			flipped := slices.Clone(whole)
			flipped[i] ^= 1 << bit
			refuse(flipped)
		}
	}
}

func TestOtherFilesAreNamedForWhatTheyAre(t *testing.T) {
	for file, want := range map[string]string{
		`{"lakegate_backup":2,"schema":"new"}` + "\n":      "use a newer lakegate",
		"SQLite format 3\x00" + strings.Repeat("x", 1<<16): "not a backup",
		"{}\n": "not a backup",
		"":     "not a backup",
	} {
		if _, err := Verify(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", file, err, want)
		}
	}
}
