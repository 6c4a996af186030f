//go:build interop

package recycle

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// table is a table in a site's namespace db. Its files go by their paths below its location.
type table struct {
	*site
	catalog, name string
}

func (tb table) String() string { return tb.catalog + ".db." + tb.name }

func script(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".sql")
	must(t, err)
	return string(text)
}

var comments = regexp.MustCompile(`--.*`)

// sql has Spark run a script in which $table is this table, and returns the rows of its last statement.
func (tb table) sql(t *testing.T, script string) (rows [][]string) {
	t.Helper()
	script = strings.NewReplacer("$table", tb.String(), "CALL system.", "CALL "+tb.catalog+".system.").Replace(script)
	for statement := range strings.SplitSeq(comments.ReplaceAllString(script, ""), ";") {
		if statement = strings.TrimSpace(statement); statement != "" {
			rows = tb.spark.Query(t, statement)
		}
	}
	return rows
}

// loaded is a table as the catalog serves it.
type loaded struct {
	Pointer  string `json:"metadata-location"`
	Metadata struct {
		Location string  `json:"location"`
		History  history `json:",embed"`
	} `json:"metadata"`
}

// history is the part of a table's metadata that expiry changes.
type history struct {
	Snapshots           []ofSnapshot              `json:"snapshots"`
	Log                 []ofSnapshot              `json:"snapshot-log"`
	Statistics          []ofSnapshot              `json:"statistics"`
	PartitionStatistics []ofSnapshot              `json:"partition-statistics"`
	Refs                map[string]map[string]any `json:"refs"`
}

type ofSnapshot struct {
	ID           int64  `json:"snapshot-id"`
	ManifestList string `json:"manifest-list"`
	Statistics   string `json:"statistics-path"`
}

func (tb table) load(t *testing.T) (l loaded) {
	t.Helper()
	must(t, json.Unmarshal(tb.gate.rest(t, tb.catalog+"/namespaces/db/tables/"+tb.name, nil), &l))
	return l
}

// rows has Spark read every snapshot, and returns the rows of each.
func (tb table) rows(t *testing.T) map[string][]string {
	t.Helper()
	var queries []string
	for _, snapshot := range tb.load(t).Metadata.History.Snapshots {
		queries = append(queries, fmt.Sprintf("SELECT %d, * FROM $table VERSION AS OF %[1]d", snapshot.ID))
	}
	rows := map[string][]string{}
	for _, row := range tb.sql(t, strings.Join(queries, " UNION ALL ")) {
		rows[row[0]] = append(rows[row[0]], strings.Join(row[1:], " "))
	}
	for _, ofOne := range rows {
		slices.Sort(ofOne)
	}
	return rows
}

// folder is the location, with a final slash.
func (tb table) folder(t *testing.T) string {
	t.Helper()
	return tb.load(t).Metadata.Location + "/"
}

// paths turns locations into sorted paths.
func (tb table) paths(t *testing.T, locations ...string) (paths []string) {
	t.Helper()
	folder := tb.folder(t)
	for _, location := range locations {
		path, ok := strings.CutPrefix(canonical(location), canonical(folder))
		if !ok {
			t.Fatalf("%s is not in %s", location, folder)
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return paths
}

// canonical spells a local file as Hadoop does.
func canonical(location string) string { return strings.Replace(location, "file:///", "file:/", 1) }

// files is the content of a table's folder, by path.
type files map[string][]byte

// less returns the paths that other lacks, sorted.
func (f files) less(other files) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(path string) bool {
		_, ok := other[path]
		return ok
	})
}

func (tb table) files(t *testing.T) files {
	t.Helper()
	store, folder, all := tb.stores[tb.catalog], tb.folder(t), files{}
	for entry, err := range store.List(t.Context(), folder) {
		must(t, err)
		all[strings.TrimPrefix(entry.Location, folder)], err = store.Get(t.Context(), entry.Location, cmp.Or(entry.Size, 1))
		must(t, err)
	}
	return all
}

func (tb table) put(t *testing.T, path string, content []byte) {
	t.Helper()
	must(t, tb.stores[tb.catalog].Put(t.Context(), tb.folder(t)+path, content))
}

// plant writes files that no table names.
func (tb table) plant(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		tb.put(t, path, []byte(path))
	}
}

func (tb table) remove(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		must(t, tb.stores[tb.catalog].Delete(t.Context(), tb.folder(t)+path))
	}
}
