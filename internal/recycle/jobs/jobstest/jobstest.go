// Package jobstest gives a running server tables on local disk, for tests of the recycler's commands.
package jobstest

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/local"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

// Age is how old the snapshots and the orphans of a table are.
const Age = 10 * 24 * time.Hour

// Catalog is one of a server's.
type Catalog struct {
	URL    string // up to and including the REST prefix
	Folder string // which it may touch
	Token  string
}

// Shape describes a table. It has two snapshots, of which the second replaced data/old with the live files.
type Shape struct {
	Live, Orphans int
	Properties    map[string]string
}

// Call sends a request under the catalog's URL, which must succeed.
func (c Catalog) Call(t testing.TB, method, path, body string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, c.URL+"/"+path, strings.NewReader(body))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	if reply, _ := io.ReadAll(resp.Body); resp.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s %s", method, req.URL, resp.Status, reply)
	}
}

// AddNamespaces creates namespaces, whose levels are joined by dots.
func (c Catalog) AddNamespaces(t testing.TB, namespaces ...string) {
	t.Helper()
	for _, ns := range namespaces {
		c.Call(t, http.MethodPost, "namespaces", `{"namespace": ["`+strings.ReplaceAll(ns, ".", `","`)+`"]}`)
	}
}

// AddTable writes a table in a folder of its own, and registers it as NAMESPACE.TABLE.
func (c Catalog) AddTable(t testing.TB, name string, shape Shape) Table {
	t.Helper()
	table := Table{UUID: uuid.NewString()}
	table.Folder = filepath.Join(c.Folder, name+"-"+table.UUID)
	definition := icebergtest.Definition(1)
	definition.Location, definition.Properties = "file://"+table.Folder, shape.Properties
	when := time.Now().Add(-Age)
	metadata, err := iceberg.NewTable(definition, table.UUID, when)
	must(t, err)

	var live []reachtest.File
	for i := range shape.Live {
		live = append(live, table.write(t, fmt.Sprint("live-", i), when))
	}
	for i := range shape.Orphans {
		table.write(t, fmt.Sprint("orphan-", i), when)
	}
	old := table.write(t, "old", when)
	store := drivertest.Client(t, "file://"+c.Folder, local.New())
	for _, s := range []reachtest.Snapshot{
		{ID: 1, Time: when, Add: []reachtest.File{old}},
		{ID: 2, Time: when.Add(time.Second), Add: live, Remove: []string{old.Location}},
	} {
		change, err := reachtest.Write(t.Context(), store, metadata, s)
		must(t, err)
		metadata, err = change.Apply(metadata, "", s.Time)
		must(t, err)
	}
	pointer := definition.Location + "/metadata/00000-" + table.UUID + ".metadata.json"
	must(t, store.Put(t.Context(), pointer, metadata.JSON()))
	path, last := split(name)
	c.Call(t, http.MethodPost, path+"/register", fmt.Sprintf(`{"name": %q, "metadata-location": %q}`, last, pointer))
	return table
}

// Purge drops NAMESPACE.TABLE, and asks for its files to be deleted.
func (c Catalog) Purge(t testing.TB, name string) {
	t.Helper()
	path, last := split(name)
	c.Call(t, http.MethodDelete, path+"/tables/"+last+"?purgeRequested=true", "")
}

func split(name string) (namespacePath, last string) {
	dot := strings.LastIndexByte(name, '.')
	return "namespaces/" + strings.ReplaceAll(name[:dot], ".", "%1F"), name[dot+1:]
}

// Table is where a table was written.
type Table struct{ UUID, Folder string }

// write makes a data file of three bytes. The store would sync each to disk.
func (table Table) write(t testing.TB, name string, when time.Time) reachtest.File {
	path := filepath.Join(table.Folder, "data", name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("abc"), 0o600))
	must(t, os.Chtimes(path, when, when))
	return reachtest.File{Location: "file://" + path, Size: 3, Absent: true}
}

// Files returns the locations of the table's files whose names start with prefix, such as "live", "old" or "orphan".
func (table Table) Files(prefix string) (locations []string) {
	// A folder can vanish during the walk.
	_ = filepath.WalkDir(table.Folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
			locations = append(locations, "file://"+path)
		}
		return nil
	})
	return locations
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
