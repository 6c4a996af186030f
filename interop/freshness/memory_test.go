//go:build interop

package freshness

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestMemory(t *testing.T) {
	const (
		maxSize       = 256 << 20
		hiveTables    = 100_000 // of 8 kB on average, so three times the cache
		icebergTables = 10_000  // which fill it once more
		partitions    = 100_000
	)
	t.Parallel()
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		t.Fatal("unset GOGC and GOMEMLIMIT, under which lakegate leaves the collector alone")
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "v1.metadata.json")
	must(t, os.WriteFile(file, []byte(metadataWithHistory("file://"+dir, 50)), 0o600))
	gate := rig.Door(t, rig.DoorConfig{
		URI: "thrift://" + fake{"file://" + file, partitions}.start(t), Location: "file://" + dir,
		Keys:     []string{"rename: {legacy: dw}", "consistency: 2s"},
		Settings: []string{fmt.Sprintf("cache: {max_size: 256MiB, unannounced_ttl: %v}", never)},
	})
	door := connect(t, gate.ThriftAddr)

	// phase makes n reads, 16 at a time.
	phase := func(what string, n int64, read func(ctx context.Context, i int) error) {
		var next atomic.Int64
		group, ctx := errgroup.WithContext(t.Context())
		for range 16 {
			group.Go(func() (err error) {
				for i := next.Add(1); i <= n && err == nil; i = next.Add(1) {
					err = read(ctx, int(i-1))
				}
				return err
			})
		}
		must(t, group.Wait())
		held, peak := status(t, gate.URL).Cache.SizeBytes, gate.PeakMemory()
		t.Logf("after %s: %d MiB cached; the peak is %d MiB, %.2f times max_size", what, held>>20, peak>>20, float64(peak)/maxSize)
		if held < maxSize*3/4 {
			t.Errorf("the cache is not full after %s", what)
		}
	}

	phase("Hive tables", hiveTables, func(ctx context.Context, i int) error {
		name := fmt.Sprint("t", i)
		got, err := door.call(ctx, "get_table", str("lake"), str(name))
		if table, _ := got.(wire.Struct); err == nil && hive.Table(table).Name().Table != name {
			return fmt.Errorf("asked for %s, and got %s", name, hive.Table(table).Name())
		}
		return err
	})
	readPartitions := func(ctx context.Context, database string, want int, method string, arg wire.Value) error {
		got, err := door.call(ctx, method, str(database), str("wide"), arg)
		if err != nil {
			return err
		}
		return checkPartitions(got, database, want)
	}
	phase("all partitions, under a rename and without", 2, func(ctx context.Context, i int) error {
		return readPartitions(ctx, []string{"lake", "dw"}[i], partitions, "get_partitions", noLimit)
	})
	phase("about the most of them that one entry can hold", 1, func(ctx context.Context, _ int) error {
		return readPartitions(ctx, "dw", 32_000, "get_partitions", wire.I16(32_000))
	})
	must(t, door.do(t.Context(), "get_partition_names", str("dw"), str("wide"), noLimit))
	phase("all of them by name, in batches", partitions/1000, func(ctx context.Context, i int) error {
		return readPartitions(ctx, "dw", 1000, "get_partitions_by_names", list(partitionNames(1000*i, 1000*(i+1))...))
	})
	phase("Iceberg tables over REST", icebergTables, func(ctx context.Context, i int) error {
		code, body, err := request(ctx, http.MethodGet, fmt.Sprint(gate.URL, tablesPath("lake"), "/i", i), "")
		if err == nil && code != http.StatusOK {
			return fmt.Errorf("load: %d %s", code, body)
		}
		return err
	})

	if peak := gate.PeakMemory(); peak > maxSize*3/2 {
		t.Errorf("lakegate took %d MiB, over 1.5 times cache.max_size", peak>>20)
	}
}

// checkPartitions checks that a reply holds so many partitions of the database.
func checkPartitions(reply wire.Value, database string, want int) (err error) {
	found := 0
	count := func(p wire.Struct) wire.Struct {
		if p.Text(2) == database {
			found++
		}
		return nil
	}
	switch reply := reply.(type) {
	case wire.Spooled:
		_, err = reply.Map(count)
	case wire.List:
		for _, p := range reply.Structs() {
			count(p)
		}
	}
	if err == nil && found != want {
		return fmt.Errorf("got %d partitions of %s, want %d", found, database, want)
	}
	return err
}

func metadataWithHistory(location string, snapshots int) string {
	var all []string
	for id := 1; id <= snapshots; id++ {
		all = append(all, fmt.Sprintf(`{"snapshot-id":%d,"sequence-number":0,"timestamp-ms":1,"schema-id":0,
"manifest-list":"%s/metadata/snap-%[1]d.avro","summary":{"operation":"append","added-data-files":"4","added-records":"100000",
"added-files-size":"4000000","total-data-files":"400","total-records":"10000000","total-files-size":"400000000",
"total-delete-files":"0","total-position-deletes":"0","total-equality-deletes":"0","engine-name":"spark"}}`, id, location))
	}
	empty := tableMetadata("00000000-0000-4000-8000-000000000001", location, "c0", "")
	return fmt.Sprintf(`%s,"current-snapshot-id":%d,"snapshots":[%s]}`, strings.TrimSuffix(empty, "}"), snapshots, strings.Join(all, ","))
}
