//go:build interop

package admin

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestCommands(t *testing.T) {
	metastore := rig.Metastore(t, rig.Hive3)
	for db, test := range map[string]func(*site){ // each has a database of that name
		"listing":  filesListsWhatHiveReads,
		"errors":   filesSaysWhyNot,
		"moved":    aMovedPartitionCostsOnlyItself,
		"reused":   filesFollowDropsAndRenames,
		"naming":   theNamingRuleCoversHiveTables,
		"scopes":   refreshForgetsOnlyWhatIsNamed,
		"expiry":   unannouncedFilesShowInTime,
		"replicas": refreshReachesEveryReplica,
	} {
		t.Run(db, func(t *testing.T) { test(newSite(t, metastore.URI, db)) })
	}
}

func filesListsWhatHiveReads(s *site) {
	s.write("plain/b", "plain/a_1", "plain/sub/c", "plain/_SUCCESS", "plain/.b.crc", "plain/_temporary/0/d", "plain/sub_$folder$", "plainer/e")
	s.write("visits/stray", "visits/one/a", "elsewhere/b", "lone/file", "lone/other")
	s.createTable("plain", "plain")
	s.createTable("bare", "bare")
	s.createTable("visits", "visits", "day", "city")
	s.addPartition("visits", "elsewhere", "2", "A/b")
	s.addPartition("visits", "visits/one", "1", "x")
	s.addPartition("visits", "visits/swapped", "x", "1")
	s.createTable("lone", "lone")
	lone, err := s.client.Table(s.t.Context(), s.name("lone"))
	must(s.t, err)
	must(s.t, s.client.AlterTable(s.t.Context(), nil, s.name("lone"), lone.WithStorage(s.storage("lone/file")), nil))
	g := s.serve("", neverExpires)

	g.wantFiles("hive.listing.plain", "plain/a_1", "plain/b", "plain/sub/c")
	g.wantFiles("hive.listing.bare")
	g.wantFiles("hive.listing.lone", "lone/file")
	g.wantFiles("hive.listing.visits", "day=1/city=x visits/one/a", "day=2/city=A%2Fb elsewhere/b")
	g.wantFiles("hive.listing.visits --partition CITY=A%2Fb/day=2", "day=2/city=A%2Fb elsewhere/b")
	g.wantFiles("hive.listing.visits --partition day=x/city=1") // which shares a scope with day=1/city=x
	g.want("status", 0, "hive     hms   up")
	g.want("show hive.listing.plain", 1, "no Iceberg table or view is called hive.listing.plain")
	g.want("search listi", 0, "namespace  hive.listing")
	g.want("files hive.LISTING.Visits", 0, "12  day=1/city=x      file:", "2 files, 23 B", names.ObjectID("hive", "listing", "visits"))
}

func filesSaysWhyNot(s *site) {
	s.createTable("plain", "plain")
	s.createTable("outside", "../outside")
	s.createTable("visits", "visits", "day", "city")
	s.addPartition("visits", "../outside", "1", "x")
	view := hive.NewTable(s.name("v"), hive.VirtualView, "tester", time.Now()).WithViewText("SELECT 1")
	must(s.t, s.client.CreateTable(s.t.Context(), nil, view.WithStorage(s.storage("").WithLocation(""))))
	g := s.serve("")
	g.request("POST /v1/hive/namespaces/errors/tables", `{"name": "ice", "schema": {"type": "struct", "fields": [
		{"id": 1, "name": "n", "type": "int", "required": false}]}}`)

	for args, want := range map[string]string{
		"hive.errors.ice":                                 "errors.ice is an Iceberg table",
		"hive.errors.v":                                   "errors.v is a view",
		"hive.errors.none":                                "Table does not exist: errors.none",
		"hive.none.plain":                                 "Table does not exist: none.plain",
		"hive.errors.outside":                             "add it, or a folder above it, to the catalog's allowed_locations",
		"hive.errors.visits":                              "partition day=1/city=x: location",
		"hive.errors.plain --partition day=1":             "is not partitioned",
		"hive.errors.visits --partition day=1/city=X":     "partition day=1/city=X does not exist",
		"hive.errors.visits --partition day=1":            "want day=VALUE/city=VALUE",
		"hive.errors.visits --partition day=1/city=x/z=1": "want day=VALUE/city=VALUE",
	} {
		g.want("files "+args, 1, want)
	}
	s.write("../outside/a")
	s.serve(fmt.Sprintf(", allowed_locations: [%q]", s.location("../outside"))).want("files hive.errors.outside", 0, "/outside/a")
}

// The list of partitions is no longer cached when one of them moves.
func aMovedPartitionCostsOnlyItself(s *site) {
	s.write("old/a", "new/b", "sibling/c", "third/d", "other/e")
	s.createTable("other", "other")
	s.createTable("t", "t", "p")
	s.addPartition("t", "old", "1")
	s.addPartition("t", "sibling", "2")
	g := s.serve("", neverExpires)
	bystanders := func() {
		g.wantFiles("hive.moved.t --partition p=2", "p=2 sibling/c") // two reads: the table, and the partition
		g.wantFiles("hive.moved.other", "other/e")
		g.request("GET /v1/hive/namespaces/moved", "")
		g.request("GET /v1/hive/namespaces/moved/tables", "")
	}
	g.wantFiles("hive.moved.t", "p=1 old/a", "p=2 sibling/c")
	bystanders()
	s.addPartition("t", "third", "3") // evicts the list alone
	g.wantCounts(2, 0, func() { g.wantFiles("hive.moved.t --partition p=1", "p=1 old/a") })

	s.dropPartition("t", "p=1")
	s.addPartition("t", "new", "1")
	g.wantCounts(1, 1, func() { g.wantFiles("hive.moved.t --partition p=1", "p=1 new/b") })
	g.wantCounts(5, 0, bystanders)
	g.wantCounts(3, 2, func() { g.wantFiles("hive.moved.t", "p=1 new/b", "p=2 sibling/c", "p=3 third/d") })

	current, err := s.client.CurrentEvent(s.t.Context())
	must(s.t, err)
	status := g.status()
	if *status.Cursor != current || status.HitRate != float64(status.Hits)/float64(status.Hits+status.Misses) {
		s.t.Errorf("the cursor is %d of %d, in %+v", *status.Cursor, current, status)
	}
	metrics := g.request("GET /metrics", "")
	for _, want := range []string{
		fmt.Sprintf(`lakegate_cache_reads_total{catalog="hive",result="hit"} %d`, status.Hits),
		fmt.Sprintf(`lakegate_cache_event_cursor{catalog="hive"} %d`, current),
	} {
		if !strings.Contains(metrics, want+"\n") {
			s.t.Errorf("the metrics lack %s", want)
		}
	}
}

func filesFollowDropsAndRenames(s *site) {
	s.write("one/a", "two/b", "three/c")
	s.createTable("plain", "one")
	s.createTable("t", "t", "p")
	s.addPartition("t", "one", "1")
	g := s.serve("", neverExpires)
	g.wantFiles("hive.reused.plain", "one/a")
	g.wantFiles("hive.reused.t", "p=1 one/a")

	s.dropTable("plain")
	s.createTable("plain", "two")
	s.dropTable("t")
	s.createTable("t", "t", "p")
	g.wantFiles("hive.reused.plain", "two/b")
	g.want("files hive.reused.t --partition p=1", 1, "does not exist")
	g.wantFiles("hive.reused.t")
	s.addPartition("t", "three", "1")
	g.wantFiles("hive.reused.t", "p=1 three/c")

	g.want("files hive.reused.renamed", 1, "does not exist")
	s.renameTable("t", "renamed")
	g.want("files hive.reused.t --partition p=1", 1, "Table does not exist")
	g.wantFiles("hive.reused.renamed", "p=1 three/c")
	s.renameTable("plain", "t")
	g.wantFiles("hive.reused.t", "two/b")
}

func theNamingRuleCoversHiveTables(s *site) {
	s.write("a/1")
	s.createTable("old", "a")
	s.createTable("secret", "a")
	g := s.serve(", include_tables: [naming.old, naming.new, naming.absent], rename: {naming: dw, naming.old: dw.new}", neverExpires)

	g.wantFiles("hive.dw.new", "a/1")
	for _, name := range []string{"dw.absent", "dw.secret", "dw.old", "naming.old"} {
		g.want("files hive."+name, 1, "lakegate: Table does not exist: "+name+"\n")
		g.want("refresh hive."+name, 0, "Refreshed hive."+name)
	}
	g.wantFiles("hive.dw.new", "a/1")
	s.write("a/2")
	want := admin.Object{Name: "hive.DW.new", ID: names.ObjectID("hive", "dw", "new")}
	if refreshed, listed := ask[admin.Refreshed](g, "refresh hive.DW.new"), ask[admin.Files](g, "files hive.DW.new"); refreshed.Object != want || listed.Object != want {
		s.t.Errorf("got %v and %v, want %v", refreshed.Object, listed.Object, want)
	}
	g.wantFiles("hive.dw.new", "a/1", "a/2")

	s.createTable("new", "b")
	g.want("files hive.dw.new", 1, "name collision", "naming.new", "naming.old")
}

func refreshForgetsOnlyWhatIsNamed(s *site) {
	s.createTable("t", "t", "p")
	s.addPartition("t", "t/p", "1")
	s.createTable("other", "other")
	g := s.serve("", neverExpires)
	listTables := func() { g.request("GET /v1/hive/namespaces/scopes/tables", "") }
	g.wantFiles("hive.scopes.t")
	g.wantFiles("hive.scopes.other")
	listTables()

	s.write("t/p/a", "other/a")
	g.wantFiles("hive.scopes.t")
	g.want("refresh hive.SCOPES.T", 0, "on 1 replica.")
	g.wantFiles("hive.scopes.t", "p=1 t/p/a")
	g.wantCounts(0, 1, listTables)
	g.want("refresh hive.another", 0)
	g.wantFiles("hive.scopes.other")

	g.want("refresh hive.scopes", 0)
	g.wantFiles("hive.scopes.other", "other/a")
	s.write("other/b")
	g.wantFiles("hive.scopes.other", "other/a")
	g.want("refresh hive", 0)
	g.wantFiles("hive.scopes.other", "other/a", "other/b")
}

func unannouncedFilesShowInTime(s *site) {
	const ttl = 500 * time.Millisecond
	s.createTable("plain", "plain")
	s.createTable("t", "t", "p")
	s.addPartition("t", "t/p", "1")
	g := s.serve("", fmt.Sprintf("cache: {unannounced_ttl: %s}", ttl))
	g.wantFiles("hive.expiry.plain")
	g.wantFiles("hive.expiry.t")

	s.write("plain/a", "t/p/a")
	time.Sleep(ttl)
	g.wantFiles("hive.expiry.plain", "plain/a")
	g.wantFiles("hive.expiry.t", "p=1 t/p/a")
}

func refreshReachesEveryReplica(s *site) {
	s.createTable("t", "t")
	state := "state: " + rig.Postgres(s.t).NewDatabase(s.t)
	a, b := s.serve("", neverExpires, state), s.serve("", neverExpires, state)
	var files []string
	for i, asked := range []gateway{a, b} {
		a.wantFiles("hive.replicas.t", files...)
		b.wantFiles("hive.replicas.t", files...)
		files = append(files, fmt.Sprint("t/", i))
		s.write(files[i])
		a.wantFiles("hive.replicas.t", files[:i]...)
		b.wantFiles("hive.replicas.t", files[:i]...)

		asked.want("refresh hive.replicas.t", 0, "on 2 replicas.")
		a.wantFiles("hive.replicas.t", files...)
		b.wantFiles("hive.replicas.t", files...)
	}

	b.Kill()
	a.want("refresh hive", 0, "on 1 replica.") // once the lease has run out
}
