package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// An edit is what a request wants of one name.
type edit struct {
	id   names.ID
	kind catalog.Kind
	// plan says what should follow prev. It is called again after a lost race.
	plan func(ctx context.Context, prev Pointer) (step, error)
}

// A step leads from one version to the next.
type step struct {
	base      *version // what next was built on, if anything
	replaced  *version // what next overwrites without being built on it, if that can be read
	next      *version
	snapshots []iceberg.SnapshotMark // that next adds
	unique    bool                   // next lies in a fresh folder of our choosing
	unwritten bool                   // next's file is this request's, to write and to delete
}

func stay(at *version) step { return step{base: at, next: at} }

// advance returns the step to m, in a new file. It is the check that all new metadata passes.
func (c *Catalog) advance(base *version, m iceberg.Metadata) (step, error) {
	var baseLocation string
	var baseMetadata iceberg.Metadata
	if base != nil {
		if m == base.metadata {
			return stay(base), nil
		}
		baseLocation, baseMetadata = base.location, base.metadata
	}
	if size := int64(len(m.JSON())); size > c.maxMetadataSize {
		return step{}, errs.Invalid.Errorf("the metadata would grow to %d bytes, and limits.metadata_size is %d", size, c.maxMetadataSize)
	}
	if err := c.checkLocations(m, baseMetadata); err != nil {
		return step{}, err
	}
	next := newVersion(iceberg.NextFile(m, baseLocation, uuid.NewString()), m)
	return step{base: base, next: next, unwritten: true}, nil
}

// commitOne commits a single edit.
func (c *Catalog) commitOne(ctx context.Context, e edit) (catalog.Loaded, error) {
	loaded, err := c.commit(ctx, []edit{e})
	if err != nil {
		return catalog.Loaded{}, err
	}
	return loaded[0], nil
}

// commit applies all of the edits or none, and returns the versions that result.
func (c *Catalog) commit(ctx context.Context, edits []edit) ([]catalog.Loaded, error) {
	keys := make([]string, len(edits))
	for i, e := range edits {
		keys[i] = c.key(e.id)
	}
	leave, err := c.queue.Enter(ctx, keys...)
	if err != nil {
		return nil, err
	}
	defer leave()

	for lost := 0; ; lost++ {
		swaps, steps, err := c.plan(ctx, edits)
		switch {
		case lostRace(err) && lost < maxLostRaces:
			continue
		case err != nil:
			return nil, err
		case len(steps) == 1 && steps[0].next == steps[0].base:
			return results(steps), nil
		case lost == maxLostRaces:
			return nil, errContended
		}
		switch err := c.placeAndPublish(ctx, swaps, steps); {
		case err == nil:
			return results(steps), nil
		case !lostRace(err):
			return nil, err
		}
	}
}

func results(steps []step) []catalog.Loaded {
	loaded := make([]catalog.Loaded, len(steps))
	for i, s := range steps {
		loaded[i] = s.next.loaded()
	}
	return loaded
}

// plan works out each edit against the store's own pointer, and changes nothing.
func (c *Catalog) plan(ctx context.Context, edits []edit) ([]Swap, []step, error) {
	swaps, steps := make([]Swap, len(edits)), make([]step, len(edits))
	var failure error
	for i, e := range edits {
		var err error
		if swaps[i], steps[i], err = c.planOne(ctx, e); err != nil && len(edits) > 1 {
			err = fmt.Errorf("%w (in the change to %s)", err, e.id)
		}
		// A refusal stands only once every table has shown that this is no duplicate.
		if err != nil && (!errs.KindOf(err).Final() || lostRace(err)) {
			return nil, nil, err
		}
		failure = cmp.Or(failure, err)
	}
	return swaps, steps, cmp.Or(failure, ctx.Err())
}

func (c *Catalog) planOne(ctx context.Context, e edit) (Swap, step, error) {
	prev, err := c.store.Load(ctx, e.id)
	if err != nil {
		return Swap{}, step{}, err
	}
	s, err := e.plan(ctx, prev)
	if err == nil && !prev.Exists() {
		err = c.checkNoLateDrop(ctx, e.id)
	}
	if err != nil {
		return Swap{}, step{}, err
	}
	swap := Swap{
		ID: e.id, Kind: e.kind, Prev: prev, Next: s.next.location, Written: s.unwritten,
		UUID: s.next.metadata.UUID(), Snapshots: s.snapshots, Metadata: s.next.metadata,
	}
	if before := cmp.Or(s.base, s.replaced); before != nil {
		swap.Base = before.metadata
	}
	return swap, s, nil
}

// placeAndPublish publishes once every new location has been allowed.
func (c *Catalog) placeAndPublish(ctx context.Context, swaps []Swap, steps []step) error {
	for i, s := range steps {
		done, err := c.admit(ctx, swaps[i].ID, s)
		if err != nil {
			return err
		}
		defer done()
	}
	return c.publish(context.WithoutCancel(ctx), swaps, steps)
}

// publish writes the new files and swaps the pointers.
func (c *Catalog) publish(ctx context.Context, swaps []Swap, steps []step) error {
	var written []string
	var receipt ledger.Receipt
	for _, s := range steps {
		receipt.Versions = append(receipt.Versions, s.next.location)
		if !s.unwritten {
			continue
		}
		if err := c.files.Create(ctx, s.next.location, iceberg.FileBytes(s.next.metadata)); err != nil {
			c.discard(ctx, written)
			return fmt.Errorf("write the metadata file: %w", err)
		}
		written = append(written, s.next.location)
	}

	outcome := c.send(ctx, Write{Action: SwapPointers, Swaps: swaps}, receipt)
	switch outcome := outcome.(type) {
	case Applied:
		for i, swap := range swaps {
			c.applied(ctx, swap, steps[i])
		}
	case Refused:
		// A file that was ever in doubt stays, even against proof: it is small, and the ledger names it.
		if !errors.Is(outcome.Reason, errSettledAgainst) {
			c.discard(ctx, written)
		}
	case InDoubt:
	}
	return errorOf(outcome)
}

// applied tidies up after a swap. Nothing here can fail the write.
func (c *Catalog) applied(ctx context.Context, swap Swap, s step) {
	if s.base == nil {
		c.slot(swap.ID).forget() // only the store knows a new object's identity
		return
	}
	now := swap.Prev
	now.Location = swap.Next
	c.slot(swap.ID).put(now, s.next)
	c.discard(ctx, obsoleteFiles(s))
}

// discard deletes files that no pointer can name. One that stays is only litter.
func (c *Catalog) discard(ctx context.Context, locations []string) {
	if len(locations) == 0 {
		return
	}
	if err := c.files.Delete(ctx, locations...); err != nil {
		c.log.WarnContext(ctx, "an unused metadata file was left behind", "error", err)
	}
}
