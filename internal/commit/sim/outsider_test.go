package sim

import (
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
)

// outsider commits to the metastore as Java's HiveCatalog does, around the gateways.
func (w *world) outsider(a *actor) {
	for range 2 {
		a.sleep(a.upTo(leaseTerm))
		at, trims := slot(a.IntN(3)/2), w.kind == catalog.Table && a.oneIn(3)
		for range 1 + a.IntN(3) {
			o := w.newOp(op{verb: stamp, slot: at})
			r := w.commitOutside(a, o, trims)
			o.answers = append(o.answers, answer{r, w.now()})
			a.step()
		}
	}
}

// commitOutside locks, compares and then overwrites, with no condition.
func (w *world) commitOutside(a *actor, o *op, trims bool) result {
	l := &lock{holder: "outsider", slots: []slot{o.slot}}
	defer w.source.release(l)
	for began := time.Now(); !w.source.grant(l); a.sleep(100 * time.Millisecond) {
		if time.Since(began) > lockTimeout {
			return result{failure: errs.Unavailable}
		}
	}
	prev := w.source.pointers[o.slot]
	if !prev.Exists() {
		return result{failure: errs.Conflict}
	}
	next := w.stamped(o, prev.Location, trims)
	location := iceberg.NextFile(next, prev.Location, uuid.NewString())
	w.files.put(location, next.JSON())

	a.sleep(a.upTo(500 * time.Millisecond))
	swaps := []commit.Swap{{ID: o.slot.id(), Kind: w.kind, Prev: prev, Next: location}}
	wr := w.source.track(commit.Write{ID: commit.NewWriteID(), Action: commit.SwapPointers, Swaps: swaps}, o)
	wr.outside = true
	if !w.apply(wr, l) {
		return result{failure: errs.Conflict}
	}
	if w.note(outsiderWrote, o); trims {
		w.note(logTrimmed, o)
	}
	return result{ok: true, object: objectIn(next.JSON())}
}

func (w *world) stamped(o *op, location string, trims bool) iceberg.Metadata {
	base, properties := w.files.at(location).data, o.properties()
	if w.kind == catalog.View {
		change := decode[iceberg.ViewChange](setProperties(properties))
		return must(change.Apply(must(iceberg.ParseView(base)), time.Now()))
	}
	if trims {
		properties = o.properties(`"write.metadata.previous-versions-max": "1"`)
	}
	change := decode[iceberg.TableChange](setProperties(properties))
	return must(change.Apply(must(iceberg.ParseTable(base)), location, time.Now()))
}
