//go:build interop

package torture

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// BenchmarkLostReplies puts Java's HiveCatalog and lakegate through the same faults, on one metastore. Both are reached
// over REST, Java's through Iceberg's reference server. It reports violations, and fails only on lakegate's.
func BenchmarkLostReplies(b *testing.B) {
	m := startMetastore(b, rig.Hive2)
	out := newSheet(os.Stdout)
	defer out.Flush()
	out.head("CATALOG", "FAULT", "FIRED", "ACKNOWLEDGED", "REFUSED", "UNKNOWN", "COMMITS LOST OR WRONGLY REFUSED", "TABLES LACKING A FILE")

	javaWire, gateWire := faultproxy.Start(b, m.Addr, wire.Plain), faultproxy.Start(b, m.Addr, wire.Plain)
	java := directClient("HiveCatalog", rig.HiveReference(b, javaWire.URI).URL)
	gate := directClient("lakegate", rig.Door(b, rig.DoorConfig{
		URI: gateWire.URI, Keys: []string{"conditional_alter: true", "allowed_locations: " + m.Warehouse},
	}).URL)
	gate.reads, gate.writes = gate.reads+"/hive", gate.writes+"/hive"
	if err := java.post("/namespaces", fmt.Sprintf(`{"namespace": [%q]}`, namespace)).err(); err != nil {
		b.Fatal(err)
	}

	for _, c := range []contender{{java, javaWire, b.Logf}, {gate, gateWire, b.Errorf}} {
		for i, f := range comparedFaults {
			out.row(append([]any{c.name, f.name}, c.try(b, m, i, f)...)...)
		}
	}
}

// comparedFault befalls a table's create, or else the first of its three commits.
type comparedFault struct {
	name, method string
	action       faultproxy.Action
	lockFree     bool
}

var comparedFaults = []comparedFault{
	{"alter: reply lost", alterTable, faultproxy.DropReply, false},
	{"alter: request lost", alterTable, faultproxy.DropRequest, false},
	{"alter: two commits late", alterTable, faultproxy.DeliverLate, false},
	{"alter without locks: reply lost", alterTable, faultproxy.DropReply, true},
	{"alter without locks: two commits late", alterTable, faultproxy.DeliverLate, true},
	{"create: reply lost", "create_table", faultproxy.DropReply, false},
}

const alterTable = "alter_table"

type contender struct {
	*restClient
	wire     *faultproxy.Proxy
	complain func(format string, args ...any)
}

// try has a fault befall several new tables, one after another, and returns the cells of a row.
func (c contender) try(b *testing.B, m *metastore, round int, f comparedFault) []any {
	const tables = 20
	rec, rt, r := newRecord(b), &route{name: c.name}, rand.New(rand.NewPCG(0, 0))
	rec.complain = c.complain
	src := &source{record: rec, catalog: c.name, files: disk{}, witness: newHiveClient(rec, "the metastore", m.Addr)}
	rule := faultproxy.Rule{Action: f.action, Match: func(call faultproxy.Call) bool { return strings.HasPrefix(call.Name, f.method) }}
	var fired, damaged int
	for i := range tables {
		tb := &table{source: src, name: fmt.Sprintf("%s_%d_%d", strings.ToLower(c.name), round, i)}
		fault := c.wire.Inject(rule)
		created := c.create(tb.name, fmt.Sprintf(`"engine.hive.lock-enabled": "%t"`, !f.lockFree))
		var v version
		rec.commits.add(result{rt, answerOf(created).outcome}, 1)
		if created.decode(&v) == nil {
			tb.location = v.Metadata.Location
			if err := src.files.prepare(tb.location); err != nil {
				b.Fatal(err)
			}
			for range 3 {
				_ = src.write(r, rt, c, tb) // The record has its outcome.
			}
		}
		fault.Deliver()
		fired += fault.Fired()

		if _, err := src.witness.load(tb.name); errors.Is(err, fs.ErrNotExist) {
			c.complain("%v points at a file that is gone: %v", tb, err)
			damaged++
			continue
		}
		before := rec.violations.of(safeFiles)
		if tb.audit(); rec.violations.of(safeFiles) > before {
			damaged++
		}
	}
	if fired != tables {
		b.Errorf("%s fired %d times", f.name, fired)
	}
	n := func(o outcome) int { return rec.commits.of(result{rt, o}) }
	return []any{fired, n(acknowledged), n(refused) + n(unavailable), n(unknown), rec.violations.of(atomicCommits), damaged}
}
