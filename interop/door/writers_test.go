//go:build interop

package door

import (
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

// writers is testdata/Writers.java, which runs Iceberg's Java catalogs. It is safe in any goroutine.
type writers struct{ *rig.Server }

func (f fixture) startWriters() writers {
	f.Helper()
	source, err := filepath.Abs("testdata/Writers.java")
	f.ok(err)
	return writers{rig.Program(f.T, "iceberg/java", source)}
}

var httpClient = &http.Client{Timeout: 2 * patience, Transport: &http.Transport{DisableKeepAlives: true}}

// ask returns a request's answer. An error's text is Java's exception and its causes, one on each line.
func (w writers) ask(verb, uri, table string, args ...string) (string, error) {
	request := strings.Join(append([]string{verb, uri, table}, args...), " ")
	resp, err := httpClient.Post(w.URL, "text/plain", strings.NewReader(request))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		return "", errors.New(string(text))
	}
	return string(text), err
}

func (w writers) do(verb, uri, table string, args ...string) error {
	_, err := w.ask(verb, uri, table, args...)
	return err
}

// contents returns a table's creator and then its sorted rows, or nothing if it is missing. Every file must exist.
func (f fixture) contents(w writers, uri, table string) []string {
	f.Helper()
	text, err := w.ask("read", uri, table)
	if err != nil && !strings.Contains(err.Error(), "NoSuchTableException") {
		f.Fatalf("read %s: %v", table, err)
	}
	return strings.Fields(text)
}

// parameters returns a table's parameters, straight from the metastore.
func (f fixture) parameters(table string) map[string]string {
	f.Helper()
	db, name, _ := strings.Cut(table, ".")
	result := f.call("get_table_req", wire.Args(wire.String(db), wire.String(name))).(wire.Struct)
	return wire.Get[wire.Map](wire.Get[wire.Struct](result, 1), 9).Strings()
}

// locks returns the locks that are held or awaited in a database.
func (f fixture) locks(db string) []wire.Value {
	f.Helper()
	return wire.Get[wire.List](f.call("show_locks", wire.Args(wire.String(db))).(wire.Struct), 1).Items
}
