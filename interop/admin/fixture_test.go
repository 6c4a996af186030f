//go:build interop

// Package admin runs the operator's commands against a real metastore.
package admin

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/cli"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/interop/rig"
)

// site is one test's database and folder. It changes them behind lakegate's back.
type site struct {
	t       *testing.T
	uri     string
	client  *hive.Client
	db, dir string
}

func newSite(t *testing.T, uri, db string) *site {
	client, err := hive.New(hive.Options{URIs: []string{uri}})
	must(t, err)
	t.Cleanup(client.Close)
	s := &site{t: t, uri: uri, client: client, db: db, dir: filepath.Join(t.TempDir(), "_lake")} // only what is below a location can be hidden
	must(t, client.CreateDatabase(t.Context(), hive.NewDatabase(db).WithLocation(s.location("db"))))
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) location(path string) string { return "file:" + filepath.Join(s.dir, path) }

func (s *site) name(table string) hive.TableName { return hive.TableName{Database: s.db, Table: table} }

// write makes files, each of which holds its own path.
func (s *site) write(paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		file := filepath.Join(s.dir, path)
		must(s.t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(s.t, os.WriteFile(file, []byte(path), 0o600))
	}
}

func (s *site) storage(folder string) hive.Storage {
	return hive.NewStorage(hive.Format{
		Input:  "org.apache.hadoop.mapred.TextInputFormat",
		Output: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
		SerDe:  "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
	}).WithColumns([]hive.Column{{Name: "n", Type: "int"}}).WithLocation(s.location(folder))
}

func (s *site) createTable(name, folder string, partitionedBy ...string) {
	s.t.Helper()
	const partitionKeys = 8
	var keys []wire.Struct
	for _, key := range partitionedBy {
		keys = append(keys, wire.Args(wire.String(key), wire.String("string")))
	}
	table := hive.NewTable(s.name(name), hive.ExternalTable, "tester", time.Now()).
		WithStorage(s.storage(folder)).WithParameters(map[string]string{"EXTERNAL": "TRUE"})
	must(s.t, s.client.CreateTable(s.t.Context(), nil, hive.Table(wire.Struct(table).With(partitionKeys, wire.StructList(keys...)))))
}

func (s *site) dropTable(name string) {
	s.t.Helper()
	must(s.t, s.client.DropTable(s.t.Context(), nil, s.name(name)))
}

func (s *site) renameTable(from, to string) {
	s.t.Helper()
	table, err := s.client.Table(s.t.Context(), s.name(from))
	must(s.t, err)
	must(s.t, s.client.AlterTable(s.t.Context(), nil, s.name(from), table.WithName(s.name(to)), nil))
}

func (s *site) call(method string, args ...wire.Value) {
	s.t.Helper()
	_, err := rig.Relay(s.t.Context(), s.client, method, args...)
	must(s.t, err)
}

func (s *site) addPartition(table, folder string, values ...string) {
	s.t.Helper()
	s.call("add_partition", wire.Args(wire.StringList(values), wire.String(s.db), wire.String(table),
		wire.I32(0), wire.I32(0), wire.Struct(s.storage(folder)), wire.StringMap(nil)))
}

func (s *site) dropPartition(table, name string) {
	s.t.Helper()
	s.call("drop_partition_by_name", wire.String(s.db), wire.String(table), wire.String(name), wire.Bool(false))
}

// gateway is a lakegate with one catalog, "hive".
type gateway struct {
	*rig.Server
	*site
}

// neverExpires leaves events and refreshes as the only ways for an entry to go.
const neverExpires = "cache: {unannounced_ttl: 1h}"

// serve takes further keys of the catalog, each after a comma, and further lines of the file.
func (s *site) serve(keys string, settings ...string) gateway {
	config := fmt.Sprintf("catalogs:\n  hive: {type: hms, uri: %q, location: %q%s}\n%s\n", s.uri, s.dir, keys, strings.Join(settings, "\n"))
	g := gateway{rig.Lakegate(s.t, config), s}
	rig.Await(s.t, "caching", func() bool { return g.status().Caching })
	return g
}

func (g gateway) run(command string) (output string, status int) {
	var out strings.Builder
	status = cli.Run(g.t.Context(), append(strings.Fields(command), "--server", g.URL), &out, &out)
	return out.String(), status
}

func (g gateway) want(command string, status int, parts ...string) {
	g.t.Helper()
	output, got := g.run(command)
	if got != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(output, part) }) {
		g.t.Errorf("lakegate %s: got status %d, want %d and %q in:\n%s", command, got, status, parts, output)
	}
}

func ask[T any](g gateway, command string) (reply T) {
	g.t.Helper()
	output, status := g.run(command + " --json")
	if status != 0 {
		g.t.Fatalf("lakegate %s: %s", command, output)
	}
	must(g.t, json.Unmarshal([]byte(output), &reply))
	return reply
}

func (g gateway) status() *admin.CacheStatus {
	g.t.Helper()
	return ask[admin.Status](g, "status").Catalogs[0].Cache
}

// files returns the paths that the command lists, each after its partition if it has one.
func (g gateway) files(args string) (listed []string) {
	g.t.Helper()
	for _, f := range ask[admin.Files](g, "files "+args).Files {
		path := strings.TrimPrefix(f.Location, g.location("")+"/")
		info, err := os.Stat(filepath.Join(g.dir, path))
		must(g.t, err)
		if f.Size != info.Size() || !f.Modified.Equal(info.ModTime()) {
			g.t.Errorf("got %+v for a file of %d bytes from %s", f, info.Size(), info.ModTime())
		}
		listed = append(listed, strings.TrimSpace(f.Partition+" "+path))
	}
	return listed
}

func (g gateway) wantFiles(args string, want ...string) {
	g.t.Helper()
	if got := g.files(args); !slices.Equal(got, want) {
		g.t.Errorf("files %s: got %q, want %q", args, got, want)
	}
}

func (g gateway) request(route, body string) string {
	g.t.Helper()
	return rig.Caller{URL: g.URL}.Want(g.t, route, body, http.StatusOK)
}

// wantCounts checks how the reads of work were served.
func (g gateway) wantCounts(hits, misses int64, work func()) {
	g.t.Helper()
	before := g.status()
	work()
	after := g.status()
	if h, m, b := after.Hits-before.Hits, after.Misses-before.Misses, after.Bypassed-before.Bypassed; h != hits || m != misses || b != 0 {
		g.t.Errorf("%d hits, %d misses and %d bypassed; want %d, %d and 0", h, m, b, hits, misses)
	}
}
