//go:build interop

package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

const (
	hiveDatabase = "plain"
	hiveTables   = 100
	partitions   = 10_000
)

var (
	keepStatistics   = map[string]string{"DO_NOT_UPDATE_STATS": "true"}
	changedByACommit = []string{
		"metadata_location", "previous_metadata_location", "current-snapshot-id", "current-snapshot-timestamp-ms", "current-snapshot-summary",
		"numFiles", "numRows", "totalSize",
	}
)

// A metastore keeps its state in PostgreSQL, and has Hive tables to read.
type metastore struct {
	*rig.HMS
	client *hive.Client
}

func newMetastore(t *testing.T, version string) metastore {
	server := rig.Metastore(t, version, "javax.jdo.option.ConnectionUserName=lakegate",
		"javax.jdo.option.ConnectionURL=jdbc:postgresql://"+rig.Postgres(t).Addr+"/postgres")
	client, err := hive.New(hive.Options{URIs: []string{server.URI}, Timeout: 3 * time.Minute})
	must(t, err)
	t.Cleanup(client.Close)
	must(t, client.CreateDatabase(t.Context(), hive.NewDatabase(hiveDatabase)))
	return metastore{server, client}
}

func textTable(name string, columns int) hive.Table {
	all := make([]hive.Column, columns)
	for i := range all {
		all[i] = hive.Column{Name: fmt.Sprint("column_", i+1), Type: "bigint"}
	}
	storage := hive.NewStorage(hive.Format{
		Input:  "org.apache.hadoop.mapred.TextInputFormat",
		Output: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
		SerDe:  "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
	}).WithColumns(all)
	return hive.NewTable(hive.TableName{Database: hiveDatabase, Table: name}, hive.ExternalTable, "bench", time.Now()).
		WithStorage(storage).WithParameters(map[string]string{"EXTERNAL": "TRUE"})
}

func thriftCall(method, table string, more ...wire.Value) []byte {
	args := append([]wire.Value{wire.String(hiveDatabase), wire.String(table)}, more...)
	return wire.Message{Name: method, Kind: wire.Call, Seq: 1, Body: wire.Args(args...)}.Append(nil, wire.Plain)
}

// getTables makes tables, and returns the calls that read them.
func (m metastore) getTables(t *testing.T) (calls [][]byte) {
	for i := range hiveTables {
		name := fmt.Sprintf("t%03d", i)
		must(t, m.client.CreateTable(t.Context(), nil, textTable(name, columns)))
		calls = append(calls, thriftCall("get_table", name))
	}
	return calls
}

// getPartitions fills a table, and returns the call that reads all of it.
func (m metastore) getPartitions(t *testing.T) [][]byte {
	const name, partitionKeys, noLimit = "partitioned", 8, wire.I16(-1)
	table := wire.Struct(textTable(name, 10)).With(partitionKeys, wire.StructList(wire.Args(wire.String("p"), wire.String("string"))))
	must(t, m.client.CreateTable(t.Context(), nil, hive.Table(table)))
	all := make([]wire.Struct, partitions)
	for i := range all {
		all[i] = wire.Args(wire.StringList([]string{fmt.Sprintf("%06d", i)}), wire.String(hiveDatabase), wire.String(name), wire.I32(0), wire.I32(0),
			wire.Struct(hive.Table(table).Storage()), wire.StringMap(map[string]string{"numFiles": "1", "totalSize": "1000"}))
	}
	add, _ := hive.LookUp("add_partitions")
	for batch := range slices.Chunk(all, 100) {
		reply, err := m.client.Relay(t.Context(), hive.Call{Method: add, Args: wire.Args(wire.StructList(batch...))})
		must(t, err)
		must(t, m.client.Thrown(add, reply))
	}
	return [][]byte{thriftCall("get_partitions", name, noLimit)}
}

// swaps makes the five calls of a commit, and does nothing else.
// Each parameter that a commit changes gets a new value of the same length.
func (m metastore) swaps(t *testing.T, name hive.TableName) side {
	ctx, n := t.Context(), 0
	return side{name: bareMetastore, server: m.Server, java: true, clients: []client{func() error {
		if _, err := m.client.Table(ctx, name); err != nil {
			return err
		}
		lock, err := m.client.Lock(ctx, "bench", name)
		if err != nil {
			return err
		}
		defer lock.Release(ctx)
		table, err := m.client.Table(ctx, name)
		if err != nil {
			return err
		}
		params := table.Parameters()
		n++
		for _, key := range changedByACommit {
			params[key] = fmt.Sprintf("%0*d", len(params[key]), n)
		}
		return m.client.AlterTable(ctx, lock, name, table.WithParameters(params), keepStatistics)
	}}}
}

// keepWriting alters one of the tables each second, straight on the metastore, and never changes its length.
func (m metastore) keepWriting(t *testing.T) {
	table, err := m.client.Table(t.Context(), hive.TableName{Database: hiveDatabase, Table: "t000"})
	must(t, err)
	alter := func(n int) error {
		params := table.Parameters()
		params["mark"] = fmt.Sprintf("%08d", n)
		return m.client.AlterTable(context.Background(), nil, table.Name(), table.WithParameters(params), keepStatistics)
	}
	must(t, alter(0))
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for n, ticks := 1, time.Tick(time.Second); err == nil; n++ {
			select {
			case <-t.Context().Done():
				return nil
			case <-ticks:
				err = alter(n)
			}
		}
		return err
	})
	t.Cleanup(func() { must(t, writer.Wait()) })
}

// sides puts the calls to a lakegate of each consistency, and to the metastore itself. All must answer as it did at first.
func (m metastore) sides(t *testing.T, calls [][]byte) []side {
	replies := make([][]byte, len(calls))
	s := newSocket(t, m.Addr)
	for i, call := range calls {
		must(t, s.exchange(call, func() error {
			var raw bytes.Buffer
			reply, err := wire.NewReader(io.TeeReader(s.replies, &raw), wire.Plain, math.MaxInt32).Read()
			if replies[i] = raw.Bytes(); err == nil && wire.Get[wire.Value](reply.Body, 0) == nil {
				err = fmt.Errorf("the metastore answered %v", reply)
			}
			return err
		}))
	}
	t.Logf("a reply is %d bytes", len(replies[0]))
	clients := func(addr string) []client {
		return clientsOf(readers, func(i int) client {
			s, n := newSocket(t, addr), 7*i
			return func() error {
				n = (n + 1) % len(calls)
				return s.exchange(calls[n], func() error { return s.skipReply(replies[n]) })
			}
		})
	}
	strict := rig.Door(t, rig.DoorConfig{URI: m.URI})
	relaxed := rig.Door(t, rig.DoorConfig{URI: m.URI, Keys: []string{"consistency: 2s"}})
	return []side{
		{name: bareMetastore, server: m.Server, java: true, clients: clients(m.Addr)},
		{name: lakegateStrict, server: strict.Server, java: true, clients: clients(strict.ThriftAddr)},
		{name: lakegateRelaxed, server: relaxed.Server, clients: clients(relaxed.ThriftAddr)},
	}
}

// skipReply skips a Thrift reply by its known length. One of another length shows at the start of the next.
func (s *socket) skipReply(want []byte) error {
	const start = 40 // bytes: the header, and enough of the body to tell a result from an exception
	got, err := s.replies.Peek(start)
	if err == nil && !bytes.Equal(got, want[:start]) {
		return fmt.Errorf("a reply starts %q, not %q", got, want[:start])
	}
	if err == nil {
		_, err = s.replies.Discard(len(want))
	}
	return err
}
