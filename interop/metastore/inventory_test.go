//go:build interop

package metastore

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// testInventory finds every folder, while each listing is followed by a create, and the first by a rename.
func testInventory(f *fixture) {
	storage := func(folder string) hive.Storage {
		return hive.NewStorage(hive.Format{SerDe: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"}).
			WithColumns([]hive.Column{{Name: "c", Type: "int"}}).WithLocation(f.location + "/" + folder)
	}
	table := func(name string) hive.Table {
		return hive.NewTable(f.name(name), hive.ExternalTable, "rival", time.Now()).
			WithStorage(storage(name)).WithParameters(map[string]string{"EXTERNAL": "TRUE"})
	}
	f.ok(f.hive.CreateTable(f.ctx, nil, table("before")))
	partitioned := wire.Struct(table("days")).With(8, wire.StructList(wire.Args(wire.String("day"), wire.String("string"))))
	f.ok(f.hive.CreateTable(f.ctx, nil, hive.Table(partitioned)))
	for day, folder := range map[string]string{"1": "days/day=1", "2": "apart"} {
		partition := wire.Args(wire.StringList([]string{day}), wire.String(f.ns[0]), wire.String("days"),
			wire.I32(0), wire.I32(0), wire.Struct(storage(folder)), wire.StringMap(nil))
		f.ok(errOf(rig.Relay(f.ctx, f.hive, "add_partition", partition)))
	}

	gate, proxy := f.proxied(hms.Options{})
	var rename sync.Once
	race := proxy.Inject(faultproxy.Rule{
		Method: "get_all_tables", Times: -1, Action: faultproxy.Relay,
		Match: func(c faultproxy.Call) bool { return bytes.Contains(c.Bytes, []byte(f.ns[0])) },
		Meanwhile: func(faultproxy.Call) {
			err := f.hive.CreateTable(f.ctx, nil, table("new_"+unusedNamespace()[0]))
			rename.Do(func() {
				err = cmp.Or(err, f.hive.AlterTable(f.ctx, nil, f.name("before"), table("before").WithName(f.name("after")), nil))
			})
			if err != nil {
				f.Error(err)
			}
		},
	})
	holdings, err := gate.Holdings(f.ctx, catalog.ToPartitions)
	f.ok(err)

	found := map[string][]string{}
	for _, h := range holdings {
		if slices.Equal(h.ID.Namespace, f.ns) && h.ID.Name != "" && !strings.HasPrefix(h.ID.Name, "new") {
			for _, location := range h.Locations {
				found[h.ID.Name] = append(found[h.ID.Name], location[strings.LastIndexByte(location, '/')+1:])
			}
		}
	}
	f.equal("folders", found, map[string][]string{"after": {"before"}, "days": {"days", "apart"}})
	f.equal("passes that were raced", race.Fired(), 4)
}
