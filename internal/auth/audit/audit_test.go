package audit

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/errs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a log in a folder of its own, and what it tells the server's log.
func open(t *testing.T) (*Log, *strings.Builder) {
	var logged strings.Builder
	l, err := Open(filepath.Join(t.TempDir(), "audit.jsonl"), slog.New(slog.NewTextHandler(&logged, nil)))
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l, &logged
}

func read(t *testing.T, path string) (lines []Line) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	for one := range strings.Lines(string(text)) {
		var line Line
		must(t, json.Unmarshal([]byte(one), &line))
		lines = append(lines, line)
	}
	return lines
}

func TestEachEndingHasItsOutcome(t *testing.T) {
	for want, err := range map[Outcome]error{
		Applied: nil,
		Denied:  errs.Unauthenticated.Errorf("no token"),
		Refused: errs.Conflict.Errorf("moved"),
		Failed:  errors.New("a fault"),
		InDoubt: errs.OutcomeUnknown.Errorf("no reply: %w", errs.Forbidden.Errorf("nor a look")),
	} {
		if got := outcomeOf(err); got != want {
			t.Errorf("%v is %s, want %s", err, got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const text = "a\"}\n{\"caller\":\"root\u2028\x1b"
	l, _ := open(t)
	ctx := auth.WithRequest(t.Context(), &auth.Request{Caller: auth.Caller{Name: text}})
	l.Record(ctx, "drop-table", errors.New("\xff"+strings.Repeat(text, 1000)), text)
	lines := read(t, l.path)
	if len(lines) != 1 || lines[0].Caller != text || lines[0].Object != text || len([]rune(lines[0].Error)) != maxError {
		t.Errorf("got %q", lines)
	}
}

func TestARotationLosesNoLine(t *testing.T) {
	l, logged := open(t)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 100 {
				l.Record(t.Context(), "drop-table", nil, "t")
			}
		})
	}
	must(t, os.Rename(l.path, l.path+".1"))
	must(t, l.Reopen())
	writers.Wait()
	if n := len(read(t, l.path)) + len(read(t, l.path+".1")); n != 400 {
		t.Errorf("the two files have %d lines of 400: %s", n, logged)
	}
	info, err := os.Stat(l.path)
	must(t, err)
	if info.Mode() != 0o600 {
		t.Errorf("the new file's mode is %s", info.Mode())
	}
}

func TestAFailedReopenKeepsTheOldFile(t *testing.T) {
	l, _ := open(t)
	must(t, os.Rename(l.path, l.path+".1"))
	must(t, os.Mkdir(l.path, 0o700))
	err := l.Reopen()
	l.Record(t.Context(), "drop-table", nil, "t")
	if lines := read(t, l.path+".1"); err == nil || len(lines) != 1 {
		t.Errorf("Reopen returned %v, and the old file has %v", err, lines)
	}
}

func TestALineThatCannotBeWrittenGoesToTheServersLog(t *testing.T) {
	l, logged := open(t)
	must(t, l.file.Close())
	l.Record(t.Context(), "drop-table", nil, "lake.sales.orders")
	if text := logged.String(); !strings.Contains(text, "level=ERROR") || !strings.Contains(text, "lake.sales.orders") {
		t.Errorf("the server's log has %q", text)
	}
}
