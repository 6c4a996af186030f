package iceberg_test

import (
	_ "embed"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/jsondec"
)

const (
	location = "s3://bucket/t"
	baseFile = location + "/metadata/00007-base.metadata.json"
	someUUID = "9c12d441-03fe-4693-9a96-a0705ddf69c1"
)

var (
	now = time.UnixMilli(1_800_000_000_000)

	//go:embed testdata/table-v1.json
	tableV1 string
	//go:embed testdata/table-v3.json
	tableV3 string
	//go:embed testdata/view.json
	someView string
)

// tester is what testing.TB and rapid.T have in common.
type tester interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func decode[T any](t tester, text string) T {
	t.Helper()
	var v T
	if err := jsondec.Decode([]byte(text), &v); err != nil {
		t.Fatalf("decoding %.200s: %v", text, err)
	}
	return v
}

func parse(t tester, text string) *iceberg.Table {
	t.Helper()
	table, err := iceberg.ParseTable([]byte(text))
	if err != nil {
		t.Fatalf("parsing %.2000s: %v", text, err)
	}
	return table
}

func tryCreate(definition string) (*iceberg.Table, error) {
	def := iceberg.TableDefinition{Location: location}
	if err := jsondec.Decode([]byte(definition), &def); err != nil {
		return nil, err
	}
	return iceberg.NewTable(def, someUUID, now)
}

func create(t tester, definition string) *iceberg.Table {
	t.Helper()
	table, err := tryCreate(definition)
	if err != nil {
		t.Fatalf("creating %s: %v", definition, err)
	}
	return table
}

func tryCommit(base *iceberg.Table, body string) (*iceberg.Table, error) {
	var change iceberg.TableChange
	if err := jsondec.Decode([]byte(body), &change); err != nil {
		return nil, err
	}
	return change.Apply(base, baseFile, now)
}

func commit(t tester, base *iceberg.Table, body string) *iceberg.Table {
	t.Helper()
	next, err := tryCommit(base, body)
	if err != nil {
		t.Fatalf("committing %.500s: %v", body, err)
	}
	return next
}

func updates(each ...string) string { return `{"updates":[` + strings.Join(each, ",") + `]}` }

// member returns the JSON at a path such as "snapshots/0/key-id", or "".
func member(data []byte, path string) string {
	dec := jsontext.NewDecoder(strings.NewReader(string(data)))
	for {
		kind, n := dec.StackIndex(dec.StackDepth())
		next := string(dec.StackPointer())
		if kind == '[' {
			if n > 0 {
				next = string(dec.StackPointer().Parent())
			}
			next += "/" + strconv.FormatInt(n, 10)
		}
		if next == "/"+path && (kind == '[' || n%2 == 1) {
			value, _ := dec.ReadValue()
			return string(value)
		}
		if _, err := dec.ReadToken(); err != nil {
			return ""
		}
	}
}

type members = map[string]string

func wantMembers(t tester, data []byte, want members) {
	t.Helper()
	for path, value := range want {
		if got := member(data, path); got != value {
			t.Errorf("%s is %s, want %s", path, got, value)
		}
	}
}

func wantError(t testing.TB, err error, kind errs.Kind, text string) {
	t.Helper()
	if !errs.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %s error %q, want %s with %q", errs.KindOf(err), err, kind, text)
	}
}

func upTo(n int64) []int64 {
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = int64(i + 1)
	}
	return ids
}

// edited replaces the first old in text, which must have one.
func edited(t tester, text, old, replacement string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("there is no %s to replace", old)
	}
	return strings.Replace(text, old, replacement, 1)
}
