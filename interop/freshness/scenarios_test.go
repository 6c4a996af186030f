//go:build interop

package freshness

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// gate is a lakegate with one catalog, in which nothing expires.
type gate struct {
	*rig.DoorServer
	t    *testing.T
	door client
}

func startGate(t *testing.T, uri string, w *writer, keys ...string) gate {
	t.Helper()
	server := rig.Door(t, rig.DoorConfig{
		URI: uri, Location: w.location, Keys: keys, Settings: []string{fmt.Sprintf("cache: {unannounced_ttl: %v}", never)},
	})
	return gate{server, t, connect(t, server.ThriftAddr)}
}

// expect makes a request that must get the given status, and decodes the reply.
func expect[Reply any](g gate, want int, method, path, body string) (reply Reply) {
	g.t.Helper()
	code, text, err := request(g.t.Context(), method, g.URL+path, body)
	if must(g.t, err); code != want {
		g.t.Fatalf("%s %s: got %d, want %d: %s", method, path, code, want, text)
	}
	must(g.t, json.Unmarshal(text, &reply))
	return reply
}

func tablesPath(database string) string { return "/v1/hive/namespaces/" + database + "/tables" }

func tablePath(name hive.TableName) string { return tablesPath(name.Database) + "/" + name.Table }

func (g gate) load(name hive.TableName) restReply {
	g.t.Helper()
	return expect[restReply](g, http.StatusOK, http.MethodGet, tablePath(name), "")
}

// commit sets the table's mark, on the one requirement given.
func (g gate) commit(want int, name hive.TableName, requirement, mark string) {
	g.t.Helper()
	expect[restReply](g, want, http.MethodPost, tablePath(name),
		fmt.Sprintf(`{"requirements":[%s],"updates":[{"action":"set-properties","updates":{"mark":%q}}]}`, requirement, mark))
}

func assertUUID(r restReply) string {
	return fmt.Sprintf(`{"type":"assert-table-uuid","uuid":%q}`, r.Metadata.TableUUID)
}

// shows checks that an Iceberg table is found and listed through both doors, or through neither.
func (g gate) shows(name hive.TableName, want bool) {
	g.t.Helper()
	ctx, lower := g.t.Context(), strings.ToLower(name.Table)
	table, err := g.door.Table(ctx, name)
	must(g.t, err)
	listed, err := g.door.TableNames(ctx, name.Database)
	must(g.t, err)
	code, _, err := request(ctx, http.MethodGet, g.URL+tablePath(name), "")
	must(g.t, err)
	_, listing, err := request(ctx, http.MethodGet, g.URL+tablesPath(name.Database), "")
	must(g.t, err)
	for read, got := range map[string]bool{
		"get_table": table != nil, "get_all_tables": slices.Contains(listed, lower),
		"a REST load": code != http.StatusNotFound, "a REST listing": strings.Contains(string(listing), `"`+lower+`"`),
	} {
		if got != want {
			g.t.Errorf("%s shows %s: %v, want %v", read, name, got, want)
		}
	}
	if want && code != http.StatusOK {
		g.t.Errorf("a REST load of %s got %d", name, code)
	}
}

func (g gate) cache() *admin.CacheStatus { return status(g.t, g.URL).Catalogs[0].Cache }

// awaitEvents returns once the gate has applied the whole log, with no read to make it.
func (g gate) awaitEvents(source client) {
	g.t.Helper()
	current, err := source.CurrentEvent(g.t.Context())
	must(g.t, err)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if cursor := g.cache().Cursor; cursor != nil && *cursor >= current {
			return
		}
		if time.Now().After(deadline) {
			g.t.Fatalf("lakegate has not reached event %d: %s", current, g.cache().Reason)
		}
	}
}

func (w *writer) mustGet(t *testing.T, name hive.TableName) hive.Table {
	t.Helper()
	table, err := w.Table(t.Context(), name)
	must(t, err)
	return table
}

var orders = hive.TableName{Database: "sales", Table: "orders"}

// testRecreateOnTheSamePath makes a table whose row differs from the last one's in nothing that identifies it.
func (m metastore) testRecreateOnTheSamePath(t *testing.T) {
	for _, consistency := range []string{"strict", "off"} {
		t.Run(consistency, func(t *testing.T) {
			w := m.newWriter(t)
			g := startGate(t, m.URI, w, `consistency: "`+consistency+`"`)
			var old restReply
			for attempt, sameSecond := 0, false; !sameSecond; attempt++ {
				if attempt == 50 {
					t.Fatal("the metastore never made the table twice in one second")
				}
				must(t, w.put(t.Context(), orders, iceberg, ""))
				old = g.load(orders)
				first := w.mustGet(t, orders)
				must(t, w.recreate(t.Context(), first))
				sameSecond = w.mustGet(t, orders).CreateTime() == first.CreateTime()
			}

			want, err := readMetadata(old.MetadataLocation)
			must(t, err)
			now := g.load(orders)
			if now.MetadataLocation != old.MetadataLocation || want.TableUUID == old.Metadata.TableUUID {
				t.Fatalf("the table is not a new one on the old path: %v, then %v", old, now)
			}
			if fmt.Sprint(now.Metadata) != fmt.Sprint(want) {
				t.Errorf("loaded %v, want the new UUID and schema: %v", now.Metadata, want)
			}
			g.commit(http.StatusConflict, orders, assertUUID(old), "old")
			g.commit(http.StatusOK, orders, assertUUID(now), "new")
		})
	}
}

func (m metastore) testRenameOntoACachedAbsence(t *testing.T) {
	w := m.newWriter(t)
	g, ctx := startGate(t, m.URI, w), t.Context()
	must(t, w.put(ctx, orders, iceberg, ""))
	must(t, w.ensureDatabase(ctx, "ml"))
	ways := []struct {
		name   string
		rename func(from, to hive.TableName)
	}{
		{"on the metastore", func(from, to hive.TableName) { must(t, w.rename(ctx, w.mustGet(t, from), to)) }},
		{"over Thrift", func(from, to hive.TableName) {
			must(t, g.door.AlterTable(ctx, nil, from, w.mustGet(t, from).WithName(to), keepStatistics))
		}},
		{"over REST", func(from, to hive.TableName) {
			code, text, err := request(ctx, http.MethodPost, g.URL+"/v1/hive/tables/rename", fmt.Sprintf(
				`{"source":{"namespace":[%q],"name":%q},"destination":{"namespace":[%q],"name":%q}}`, from.Database, from.Table, to.Database, to.Table))
			if must(t, err); code != http.StatusNoContent {
				t.Fatalf("rename: %d %s", code, text)
			}
		}},
	}
	from := orders
	for _, way := range ways {
		for _, to := range []hive.TableName{{Database: "sales", Table: "runs"}, {Database: "ml", Table: "orders"}} {
			g.shows(from, true)
			g.shows(to, false)
			way.rename(from, to)
			g.shows(to, true)
			g.shows(from, false)
			if from = to; t.Failed() {
				t.Fatalf("that was around a rename to %s %s", to, way.name)
			}
		}
	}
}

func (m metastore) testSeveralGateways(t *testing.T) {
	const bound = 300 * time.Millisecond
	w := m.newWriter(t)
	must(t, w.put(t.Context(), orders, iceberg, ""))
	first, strict := startGate(t, m.URI, w), startGate(t, m.URI, w)
	bounded := startGate(t, m.URI, w, fmt.Sprint("consistency: ", bound))
	identity := assertUUID(first.load(orders))

	for way, commit := range map[string]func(){
		"through another gateway": func() { first.commit(http.StatusOK, orders, identity, w.mark()) },
		"on the metastore":        func() { must(t, w.commit(t.Context(), w.mustGet(t, orders))) },
	} {
		for g, wait := range map[gate]time.Duration{strict: 0, bounded: bound} {
			g.load(orders)
			commit()
			time.Sleep(wait)
			if got, want := g.load(orders).MetadataLocation, w.mustGet(t, orders).Parameters()["metadata_location"]; got != want {
				t.Errorf("%v after a commit %s, loaded %s, want %s", wait, way, got, want)
			}
			g.commit(http.StatusOK, orders, identity, w.mark())
		}
	}
}

// testCommitBehindAStaleCache holds back every event, so that only the source can tell a commit the truth.
func (m metastore) testCommitBehindAStaleCache(t *testing.T) {
	w, proxy := m.newWriter(t), faultproxy.Start(t, m.Addr, wire.Plain)
	must(t, w.put(t.Context(), orders, iceberg, ""))
	g := startGate(t, proxy.URI, w, "consistency: 1h")
	old := g.load(orders)
	held := proxy.Inject(faultproxy.Rule{Method: "get_current_notificationEventId", Action: faultproxy.Stall, Times: -1})
	<-held.Firing()

	must(t, w.put(t.Context(), orders, iceberg, ""))
	if g.load(orders).MetadataLocation != old.MetadataLocation {
		t.Fatal("the cache is not stale, so this proves nothing")
	}
	g.commit(http.StatusConflict, orders, assertUUID(old), "old")
	file := w.mustGet(t, orders).Parameters()["metadata_location"]
	current, err := readMetadata(file)
	must(t, err)
	g.commit(http.StatusOK, orders, assertUUID(restReply{Metadata: current}), "new")
	if base := w.mustGet(t, orders).Parameters()["previous_metadata_location"]; base != file {
		t.Errorf("the commit was built on %s, want %s", base, file)
	}
}

func (m metastore) testMixedCase(t *testing.T) {
	for _, nameCase := range []string{"preserve", "lower", "insensitive"} {
		t.Run(nameCase, func(t *testing.T) {
			w, proxy, ctx := m.newWriter(t), faultproxy.Start(t, m.Addr, wire.Plain), t.Context()
			g := startGate(t, proxy.URI, w, "name_case: "+nameCase, "rename: {Legacy_DW: dw, Legacy_DW.Stock: goods}")
			name := func(database, table string) hive.TableName { return hive.TableName{Database: database, Table: table} }
			// unread makes a change, and checks that its events cause no call but those for events.
			unread := func(change func()) {
				before := len(proxy.History())
				change()
				g.awaitEvents(w.client)
				for _, call := range proxy.History()[before:] {
					if !slices.Contains(idleMethods, call.Name) {
						t.Errorf("an event made lakegate call %s", call.Name)
					}
				}
			}
			move := func(from, to hive.TableName) {
				unread(func() { must(t, w.AlterTable(ctx, nil, from, w.mustGet(t, from).WithName(to), keepStatistics)) })
			}

			g.shows(name("DW", "Draft"), false)
			unread(func() {
				file := w.folder() + ".metadata.json"
				must(t, w.writeMetadata(file, iceberg, "00000000-0000-4000-8000-000000000001"))
				must(t, w.CreateDatabase(ctx, hive.NewDatabase("LEGACY_dw")))
				must(t, w.CreateDatabase(ctx, hive.NewDatabase("Sales")))
				must(t, w.CreateTable(ctx, nil, icebergTable(name("Legacy_Dw", "DRAFT"), file)))
			})
			g.shows(name("DW", "Draft"), true)
			g.shows(name("legacy_dw", "draft"), false)

			g.shows(name("dw", "Goods"), false) // so this target is cached
			move(name("legacy_DW", "Draft"), name("LEGACY_DW", "STOCK"))
			g.shows(name("dw", "Goods"), true)
			g.shows(name("dw", "stock"), false)
			g.shows(name("DW", "Draft"), false)

			id := func(name string) string {
				return expect[admin.Refreshed](g, http.StatusOK, http.MethodPost, "/admin/v1/refresh?name="+name, "").ID
			}
			first, refreshed := id("hive.dw.goods"), id("hive.DW.Goods")
			g.Stop()
			g.Start()
			if restarted := id("hive.dw.goods"); first == "" || refreshed != first || restarted != first {
				t.Errorf("the id was %q, then %q after a refresh, and %q after a restart", first, refreshed, restarted)
			}

			g.shows(name("dw", "Goods"), true)
			move(name("Legacy_dw", "Stock"), name("SALES", "Orders")) // and this one is not
			g.shows(name("Sales", "ORDERS"), true)
			g.shows(name("dw", "Goods"), false)
		})
	}
}

// idleMethods are those by which lakegate connects, follows events and looks for abandoned locks.
var idleMethods = []string{
	"getStatus", "set_ugi", "get_config_value", "get_metastore_db_uuid", "get_current_notificationEventId", "get_next_notification", "show_locks",
}

// testCollision has a table appear, behind lakegate's back, under a name that a rename has taken.
func (m metastore) testCollision(t *testing.T) {
	w, rival := m.newWriter(t), hive.TableName{Database: "sales", Table: "purchases"}
	g := startGate(t, m.URI, w, "rename: {sales.orders: purchases}")
	must(t, w.put(t.Context(), orders, iceberg, ""))
	g.shows(rival, true)

	must(t, w.put(t.Context(), rival, iceberg, ""))
	_, lookup := g.door.Table(t.Context(), rival)
	_, listing := g.door.TableNames(t.Context(), rival.Database)
	for read, answer := range map[string]any{
		"get_table": lookup, "get_all_tables": listing,
		"a REST load":    expect[any](g, http.StatusInternalServerError, http.MethodGet, tablePath(rival), ""),
		"a REST listing": expect[any](g, http.StatusInternalServerError, http.MethodGet, tablesPath(rival.Database), ""),
	} {
		if text := fmt.Sprint(answer); !strings.Contains(text, "collision") || !strings.Contains(text, "orders") || !strings.Contains(text, "purchases") {
			t.Errorf("%s got %s, want a collision that names both tables", read, text)
		}
	}
	must(t, w.vacate(t.Context(), rival))
	g.shows(rival, true)
}
