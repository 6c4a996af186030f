//go:build interop

package rig

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Engine is a SQL session with a query engine. It serves one goroutine at a time.
type Engine struct {
	*process
	statements, answers *os.File
	lines               *bufio.Reader
}

// SQL starts the engine "spark", "flink", "trino" or "duckdb" with the settings of each link.
// It returns at once, so that engines start side by side; the first statement waits.
func SQL(t testing.TB, engine string, links ...Link) *Engine {
	t.Helper()
	var settings strings.Builder
	for _, link := range links {
		settings.WriteString(link.Settings(t, engine))
	}
	file := filepath.Join(t.TempDir(), "settings")
	writeFile(t, file, settings.String())

	stdin, statements := pipe(t)
	answers, stdout := pipe(t)
	defer stdin.Close()
	defer stdout.Close()

	e := &Engine{process: newProcess(t, engine), statements: statements, answers: answers, lines: bufio.NewReader(answers)}
	cmd := e.command(launcherPath(t, "engines/"+engine), file)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	e.start(cmd)
	return e
}

// Query runs one statement and returns its rows as text, with "NULL" for a null. An error fails the test.
func (e *Engine) Query(t testing.TB, sql string) [][]string {
	t.Helper()
	rows, err := e.Try(t, sql)
	if err != nil {
		t.Fatalf("%s: %s\n%v", e.name, sql, err)
	}
	return rows
}

// Try is Query for a statement that the engine may refuse. A broken session still fails the test.
func (e *Engine) Try(t testing.TB, sql string) ([][]string, error) {
	t.Helper()
	if err := e.answers.SetReadDeadline(time.Now().Add(startTimeout)); err != nil {
		t.Fatal(err)
	}
	if _, err := fmt.Fprintln(e.statements, strings.ReplaceAll(sql, "\n", " ")); err != nil {
		t.Fatalf("%s has ended: %v", e.name, err)
	}
	var rows [][]string
	for {
		line, err := e.lines.ReadString('\n')
		if err != nil {
			t.Fatalf("%s gave no answer to %s: %v", e.name, sql, err)
		}
		switch kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); kind {
		case "row":
			rows = append(rows, strings.Split(rest, "\t"))
		case "ok":
			return rows, nil
		case "error":
			return nil, errors.New(rest)
		default:
			t.Fatalf("%s printed %q", e.name, line)
		}
	}
}

func pipe(t testing.TB) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}
