//go:build interop

package door

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lakegate/lakegate/interop/rig"
)

const lockFree = "engine.hive.lock-enabled=false"

func testIceberg(f fixture) {
	w := f.startWriters()
	f.run("RaceWithREST", func(f fixture) { testRaceWithREST(f, w) })
	f.run("StaleAlter", func(f fixture) { testStaleAlter(f, w) })
	if f.metastore.isConditional() {
		f.run("RaceWithREST,lock-free", func(f fixture) { testRaceWithREST(f, w, lockFree) })
		f.run("StaleAlter,lock-free", func(f fixture) { testStaleAlter(f, w, lockFree) })
	}
}

// icebergTable starts a gateway, and has HiveCatalog create a table through it.
func (f fixture) icebergTable(w writers, properties []string) (gate gateway, db, table string) {
	f.Helper()
	db = unusedName()
	gate = f.gateway(rig.DoorConfig{})
	f.call("create_database", databaseAt(db, gate.Location))
	f.ok(w.do("create", gate.front.URI, db+".t", append(properties, "creator=hive")...))
	return gate, db, db + ".t"
}

// testRaceWithREST has HiveCatalog and a REST client append to one table through one gateway, in rounds that both
// start together.
func testRaceWithREST(f fixture, w writers, properties ...string) {
	const rounds = 20
	gate, db, table := f.icebergTable(w, properties)
	writerAt := map[string]string{"hive": gate.front.URI, "rest": gate.URL}
	var want []string
	for round := 0; round < rounds && !f.Failed(); round++ {
		var running sync.WaitGroup
		for writer, uri := range writerAt {
			row := fmt.Sprint(writer, round)
			want = append(want, row)
			running.Go(func() {
				if err := w.do("append", uri, table, row); err != nil {
					f.Errorf("append %s: %v", row, err)
				}
			})
		}
		running.Wait()
	}

	slices.Sort(want)
	for writer, uri := range writerAt {
		f.equal("the table, to "+writer, f.contents(w, uri, table), append([]string{"hive"}, want...))
	}
	f.equal("numRows", f.parameters(table)["numRows"], fmt.Sprint(2*rounds))
	f.equal("locks left", len(f.locks(db)), 0)

	// HiveCatalog locks or alters more often than it commits only if it was overtaken.
	retries := max(count(gate.front, "lock")-1, count(gate.front, "alter_table")) - rounds
	waits := count(gate.back, "check_lock")
	f.Logf("HiveCatalog was overtaken %d times; %d polls of a lock that the other held", retries, waits)
	if retries+waits == 0 {
		f.Error("the writers did not race")
	}
}

// testStaleAlter writes back a table that was read before a commit, as a statistics job might.
func testStaleAlter(f fixture, w writers, properties ...string) {
	gate, db, table := f.icebergTable(w, properties)
	f.ok(w.do("remember", gate.front.URI, table))
	f.ok(w.do("write-back", gate.front.URI, table, "fresh"))
	f.equal("the parameter of an alter that is not stale", f.parameters(table)["fresh"], "yes")

	want := []string{"hive"}
	for _, row := range []string{"1", "2"} { // one commit behind, then two
		f.ok(w.do("append", gate.URL, table, row))
		want = append(want, row)
		before := f.parameters(table)
		err := w.do("write-back", gate.front.URI, table, "stale")
		if err == nil || !strings.Contains(err.Error(), "metadata_location") {
			f.Errorf("a stale alter got %v, want a refusal that names metadata_location", err)
		}
		f.equal("the parameters after a stale alter", f.parameters(table), before)
		f.equal("the table", f.contents(w, gate.front.URI, table), want)
	}
	f.equal("locks left", len(f.locks(db)), 0)

	if f.metastore.version != rig.Hive4 { // which this client cannot reach
		f.ok(w.do("write-back", f.metastore.URI, table, "stale"))
		f.equal("the table after the same alter around lakegate", f.contents(w, gate.front.URI, table), want[:1])
	}
}
