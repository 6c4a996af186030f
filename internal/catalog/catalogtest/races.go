package catalogtest

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

const (
	writers       = 4
	commitsByEach = 4 // so few that no writer can lose every race
)

// race runs write once for each writer, at the same time, over two gateways.
func (f *fixture) race(write func(gateway *fixture, writer int) error) {
	gateways := [...]*fixture{f, f.throughAnotherGateway()}
	var wg sync.WaitGroup
	for writer := range writers {
		wg.Go(func() {
			if err := write(gateways[writer%len(gateways)], writer); err != nil {
				f.Errorf("writer %d: %v", writer, err)
			}
		})
	}
	wg.Wait()
}

func testGatewaysAgree(f *fixture) {
	id, other := f.id("t"), f.throughAnotherGateway()
	first := f.must(f.create(catalog.Table, id))
	f.holds(catalog.Table, id, first)
	f.holds(catalog.Table, id, f.must(other.commit(id, setProperty("k", "v"))))

	f.ok(other.cat.Drop(f.ctx, catalog.Table, id))
	second := f.must(other.create(catalog.Table, id))
	f.fails(errs.Conflict, errOf(f.commit(id, assertUUID(read(first).TableUUID))))
	f.holds(catalog.Table, id, second)
}

// Commits whose requirements still hold are applied again after a lost race, so none may fail.
func testRacingCommits(f *fixture) {
	id := f.id("t")
	before := read(f.must(f.create(catalog.Table, id)))
	f.race(func(gateway *fixture, writer int) error {
		for i := range commitsByEach {
			if _, err := gateway.commit(id, setProperty(fmt.Sprint(writer, "-", i), "set")); err != nil {
				return err
			}
		}
		return nil
	})
	after := read(f.must(f.load(catalog.Table, id)))
	f.equal("properties added", len(after.Properties)-len(before.Properties), writers*commitsByEach)
}

func testRacingAppends(f *fixture) {
	id := f.id("t")
	f.must(f.create(catalog.Table, id))
	f.must(f.commit(id, icebergtest.AppendJSON(0, 1, 1)))
	f.race(func(gateway *fixture, writer int) error {
		for done := 0; done < commitsByEach; {
			loaded, err := gateway.load(catalog.Table, id)
			if err != nil {
				return err
			}
			base := read(loaded)
			_, err = gateway.commit(id, icebergtest.AppendJSON(base.Current, int64(100*(writer+1)+done), base.Sequence+1))
			if err == nil {
				done++
			} else if !errs.Is(err, errs.Conflict) {
				return err
			}
		}
		return nil
	})

	final := read(f.must(f.load(catalog.Table, id)))
	parents := map[int64]int64{}
	for _, snapshot := range final.Snapshots {
		parents[snapshot.ID] = snapshot.Parent
	}
	ancestors := 0
	for snapshot := final.Current; snapshot != 0; snapshot = parents[snapshot] {
		ancestors++
	}
	f.equal("snapshots, and those on main", []int{len(final.Snapshots), ancestors}, []int{1 + writers*commitsByEach, 1 + writers*commitsByEach})
}

func testRacingCreates(f *fixture) {
	id := f.id("t")
	var winner atomic.Pointer[catalog.Loaded]
	f.race(func(gateway *fixture, _ int) error {
		created, err := gateway.create(catalog.Table, id)
		switch {
		case errs.Is(err, errs.AlreadyExists):
			return nil
		case err == nil && winner.Swap(&created) != nil:
			return fmt.Errorf("%s was created twice", id)
		}
		return err
	})
	if winner.Load() == nil {
		f.Fatal("no create succeeded")
	}
	f.holds(catalog.Table, id, *winner.Load())
}
