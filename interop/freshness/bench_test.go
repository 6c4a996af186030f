//go:build interop

package freshness

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

var (
	window         = flag.Duration("window", 2*time.Second, "how long the benchmark measures one side at a time")
	partitionCount = flag.Int("partitions", 10_000, "how many partitions the benchmark's table has")
)

const (
	benchClients  = 16
	benchTables   = 100
	benchColumns  = 10
	benchDatabase = "bench"
)

// BenchmarkHive compares the rates of warm reads straight from a metastore and through lakegate.
func BenchmarkHive(b *testing.B) {
	// The test bed's JVM is tuned to start fast and stay small, which would flatter lakegate.
	b.Setenv("JAVA_OPTS", cmp.Or(os.Getenv("JAVA_OPTS"), "-XX:+UseParallelGC"))
	b.Setenv("_JAVA_OPTIONS", cmp.Or(os.Getenv("_JAVA_OPTIONS"), "-Xms3g -Xmx3g"))

	b.Run(rig.Hive3+",idle", func(b *testing.B) {
		s := newStand(b, rig.Hive3)
		b.Run("get_table", func(b *testing.B) {
			sides := s.sides(b, s.getTables())
			warm(b, sides[0], 20)
			warm(b, sides[1], 5)
			compare(b, sides, 3, "8x", "20x")
		})
		b.Run("get_partitions", func(b *testing.B) {
			sides := s.sides(b, s.getPartitions(b))
			warm(b, sides[0], 4)
			compare(b, sides, 2, "20x", "20x")
		})
	})
	b.Run(rig.Hive2+",one_write_a_second", func(b *testing.B) {
		s := newStand(b, rig.Hive2)
		b.Run("get_table", func(b *testing.B) {
			s.keepWriting(b)
			sides := s.sides(b, s.getTables())
			warm(b, sides[0], 15)
			warm(b, sides[1], 3)
			compare(b, sides, 3, "none", "none")
		})
	})
}

// stand is a metastore with tables to read, and a lakegate for each consistency.
type stand struct {
	source          client
	bare            string
	strict, relaxed *rig.DoorServer
	tables          []hive.TableName
}

func newStand(b *testing.B, version string) *stand {
	metastore := startMetastore(b, version)
	s := &stand{source: connect(b, metastore.Addr), bare: metastore.Addr}
	must(b, s.source.CreateDatabase(b.Context(), hive.NewDatabase(benchDatabase)))
	for i := range benchTables {
		name := hive.TableName{Database: benchDatabase, Table: fmt.Sprintf("t%03d", i)}
		must(b, s.source.CreateTable(b.Context(), nil, hiveTable(name, textStorage(benchColumns))))
		s.tables = append(s.tables, name)
	}
	s.strict = rig.Door(b, rig.DoorConfig{URI: metastore.URI})
	s.relaxed = rig.Door(b, rig.DoorConfig{URI: metastore.URI, Keys: []string{"consistency: 2s"}})
	return s
}

func encodeCall(method string, args ...wire.Value) []byte {
	return wire.Message{Name: method, Kind: wire.Call, Seq: 1, Body: wire.Args(args...)}.Append(nil, wire.Plain)
}

func (s *stand) getTables() (calls [][]byte) {
	for _, name := range s.tables {
		calls = append(calls, encodeCall("get_table", str(name.Database), str(name.Table)))
	}
	return calls
}

// getPartitions fills a table, and returns the call that reads all of it.
func (s *stand) getPartitions(b *testing.B) [][]byte {
	name, storage := hive.TableName{Database: benchDatabase, Table: "wide"}, textStorage(benchColumns)
	must(b, s.source.CreateTable(b.Context(), nil, partitioned(hiveTable(name, storage))))
	all := make([]wire.Struct, *partitionCount)
	for i := range all {
		all[i] = partition(name, fmt.Sprintf("%06d", i), storage, map[string]string{"numFiles": "1", "totalSize": "1000"})
	}
	var writers errgroup.Group
	writers.SetLimit(2)
	for batch := range slices.Chunk(all, 100) {
		writers.Go(func() error { return s.source.do(b.Context(), "add_partitions", wire.StructList(batch...)) })
	}
	must(b, writers.Wait())
	return [][]byte{encodeCall("get_partitions", str(name.Database), str(name.Table), noLimit)}
}

// keepWriting alters one of the tables each second, straight on the metastore, and never changes its length.
func (s *stand) keepWriting(b *testing.B) {
	table, err := s.source.Table(b.Context(), s.tables[0])
	must(b, err)
	alter := func(n int) error {
		return s.source.AlterTable(context.Background(), nil, table.Name(), withParameter(table, "mark", fmt.Sprintf("%08d", n)), keepStatistics)
	}
	must(b, alter(0))
	var writer errgroup.Group
	ctx := b.Context()
	writer.Go(func() error {
		for n, ticks := 1, time.Tick(time.Second); ; n++ {
			select {
			case <-ctx.Done():
				return nil
			case <-ticks:
			}
			if err := alter(n); err != nil {
				return err
			}
		}
	})
	b.Cleanup(func() { must(b, writer.Wait()) })
}

// side is one server under a load: calls that are encoded once, and the replies that they got at first.
type side struct {
	name           string
	sockets        []net.Conn
	calls, replies [][]byte
}

// sides returns the bare metastore and then each lakegate, having seen that they answer alike.
func (s *stand) sides(b *testing.B, calls [][]byte) []*side {
	sides := []*side{newSide(b, "bare", s.bare, calls), newSide(b, "strict", s.strict.ThriftAddr, calls), newSide(b, "2s", s.relaxed.ThriftAddr, calls)}
	for _, other := range sides[1:] {
		if !slices.EqualFunc(other.replies, sides[0].replies, func(a, b []byte) bool { return len(a) == len(b) }) {
			b.Fatalf("the replies under %s are not as long as the metastore's", other.name)
		}
	}
	return sides
}

func newSide(b *testing.B, name, address string, calls [][]byte) *side {
	s := &side{name: name, calls: calls}
	for range benchClients {
		socket, err := net.Dial("tcp", address)
		must(b, err)
		b.Cleanup(func() { socket.Close() })
		s.sockets = append(s.sockets, socket)
	}
	for _, call := range calls {
		_, err := s.sockets[0].Write(call)
		must(b, err)
		var raw bytes.Buffer
		reply, err := wire.NewReader(io.TeeReader(s.sockets[0], &raw), wire.Plain, math.MaxInt32).Read()
		must(b, err)
		if reply.Kind != wire.Reply || wire.Get[wire.Value](reply.Body, 0) == nil {
			b.Fatalf("%s answered %v", name, reply)
		}
		s.replies = append(s.replies, raw.Bytes())
	}
	return s
}

// run has some clients call in a loop for one window, and returns how many calls they made and how long that took.
func (s *side) run(b *testing.B, clients int) (float64, time.Duration) {
	var calls atomic.Int64
	var stop atomic.Bool
	var group errgroup.Group
	began := time.Now()
	time.AfterFunc(*window, func() { stop.Store(true) })
	for i, socket := range s.sockets[:clients] {
		must(b, socket.SetDeadline(began.Add(*window+3*time.Minute)))
		group.Go(func() error {
			buffer, n := make([]byte, 256<<10), 0
			for ; !stop.Load(); n++ {
				if err := s.exchange(socket, (7*i+n)%len(s.calls), buffer); err != nil {
					return fmt.Errorf("%s: %w", s.name, err)
				}
			}
			calls.Add(int64(n))
			return nil
		})
	}
	must(b, group.Wait())
	return float64(calls.Load()), time.Since(began)
}

// exchange skips a reply by its known length, so that the clients leave the processors to the servers.
// A reply of another length shows in the start of the next.
func (s *side) exchange(socket net.Conn, i int, buffer []byte) error {
	const start = 40 // bytes: the header, and enough of the body to tell a result from an exception
	if _, err := socket.Write(s.calls[i]); err != nil {
		return err
	}
	want := s.replies[i]
	n, err := io.ReadAtLeast(socket, buffer[:min(len(want), len(buffer))], start)
	if err == nil && !bytes.Equal(buffer[:start], want[:start]) {
		return fmt.Errorf("a reply starts %q, not %q", buffer[:n], want[:start])
	}
	for left := len(want) - n; left > 0 && err == nil; left -= n {
		n, err = socket.Read(buffer[:min(left, len(buffer))])
	}
	return err
}

// warm runs a side until three windows in a row are no faster than those before, or for at most so many.
// It uses two clients, since more would starve the JVM's compiler.
func warm(b *testing.B, s *side, windows int) {
	var rates []float64
	for range windows {
		calls, took := s.run(b, 2)
		rates = append(rates, calls/took.Seconds())
		if n := len(rates) - 3; n >= windows/3 && n > 0 && slices.Max(rates[n:]) < 1.02*slices.Max(rates[:n]) {
			break
		}
	}
	b.Logf("warming %s: %.0f calls/s", s.name, rates)
}

// compare measures the sides in turns, so that a drift affects them alike.
func compare(b *testing.B, sides []*side, turns int, targets ...string) {
	calls, took := make([]float64, len(sides)), make([]time.Duration, len(sides))
	for b.Loop() {
		for turn := range turns * len(sides) {
			i := turn % len(sides)
			n, t := sides[i].run(b, benchClients)
			calls[i], took[i] = calls[i]+n, took[i]+t
		}
	}
	b.ReportMetric(0, "ns/op")
	bare := calls[0] / took[0].Seconds()
	b.Logf("%-6s %9.1f calls/s, with replies of %d bytes", sides[0].name, bare, len(sides[0].replies[0]))
	for i, s := range sides[1:] {
		rate := calls[i+1] / took[i+1].Seconds()
		b.Logf("%-6s %9.1f calls/s, %5.1fx (target: %s)", s.name, rate, rate/bare, targets[i])
		b.ReportMetric(rate/bare, "x-"+s.name)
	}
}
