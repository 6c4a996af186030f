package recycle

import (
	"context"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// Dropped returns the tables that can be undropped or await their purge, newest first.
func (r *Recycler) Dropped(ctx context.Context) ([]dropped.Table, error) {
	all, err := r.dropped.All(ctx)
	return slices.DeleteFunc(all, func(d dropped.Table) bool { return d.State == dropped.Sending && d.Held }), err
}

// DroppedHoldings returns the dropped tables, and those being dropped, as if they still had their names.
func (r *Recycler) DroppedHoldings(ctx context.Context) ([]catalog.Holding, error) {
	all, err := r.dropped.All(ctx)
	holdings := make([]catalog.Holding, len(all))
	for i, d := range all {
		holdings[i] = catalog.Holding{
			ID: d.Name, Kind: catalog.Table, UUID: d.UUID, MetadataLocation: d.MetadataLocation, Locations: locationsOf(d), Borrower: d.Borrower,
		}
	}
	return holdings, err
}

func locationsOf(d dropped.Table) []string {
	if len(d.Locations) == 0 {
		return []string{iceberg.HomeOf(d.MetadataLocation)}
	}
	return d.Locations
}

// Undrop registers a dropped table under the name as. It takes the last that was
// dropped under name, and has the given UUID unless that is empty.
func (r *Recycler) Undrop(ctx context.Context, name names.ID, uuid string, as names.ID) (catalog.Loaded, error) {
	if r.ReadOnly {
		return catalog.Loaded{}, errs.Forbidden.Errorf("catalog %s is read_only", r.Name)
	}
	all, err := r.Dropped(ctx)
	if err != nil {
		return catalog.Loaded{}, err
	}
	i := slices.IndexFunc(all, func(d dropped.Table) bool { return d.Name.Key() == name.Key() && (uuid == "" || d.UUID == uuid) })
	if i < 0 {
		return catalog.Loaded{}, errs.NoSuchTable.Errorf("no such dropped table is kept: see `lakegate ls --dropped`")
	}
	d := all[i]
	if d.State == dropped.Purging {
		return catalog.Loaded{}, errs.Conflict.Errorf("its purge has begun, so some of its files are gone")
	}
	release, err := r.dropped.Hold(ctx, d)
	if err != nil {
		return catalog.Loaded{}, err
	}
	defer release()

	if err := r.checkGone(ctx, d); err != nil {
		return catalog.Loaded{}, err
	}
	v, err := r.lastVersion(ctx, d)
	if err != nil {
		return catalog.Loaded{}, err
	}
	loaded, err := r.Keeping().Register(ctx, catalog.Table, as, v.location, false)
	if err == nil {
		r.dropped.Withdraw(ctx, d)
	}
	return loaded, err
}

// checkGone refuses to give a table a second name, under which it would fork.
func (r *Recycler) checkGone(ctx context.Context, d dropped.Table) error {
	for _, n := range r.Neighbours(locationsOf(d)) {
		all, err := n.Inventory.Holdings(ctx, catalog.ToTables)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(all, func(h catalog.Holding) bool { return isTable(h, d) }) {
			return errs.AlreadyExists.Errorf("a table with its UUID is registered in catalog %s", n.Name)
		}
	}
	return nil
}

func isTable(h catalog.Holding, d dropped.Table) bool {
	return h.MetadataLocation == d.MetadataLocation || h.UUID == d.UUID && d.UUID != ""
}

// lastVersion returns a dropped table as it was when it went. Where the source could not drop
// a given version, commits may have landed after the recorded one was read. Then it is
// the last of those that were written meanwhile whose files are all there.
func (r *Recycler) lastVersion(ctx context.Context, d dropped.Table) (version, error) {
	t, err := r.readTable(ctx, d.MetadataLocation)
	last := version{t, d.Name, d.MetadataLocation}
	if d.State == dropped.Sending {
		d.GoneBy = time.Now()
	}
	if err != nil || d.GoneBy.IsZero() {
		return last, err
	}
	var late []version
	for entry, err := range r.Files.ListFolder(ctx, metadataFolder(t)) {
		if err != nil {
			return version{}, err
		}
		meanwhile := entry.Modified.After(d.Dropped.Add(-clockSkew)) && entry.Modified.Before(d.GoneBy.Add(clockSkew))
		if !meanwhile || !iceberg.IsMetadataFile(entry.Location) {
			continue
		}
		next, err := r.readTable(ctx, entry.Location)
		if err != nil && !unusable(err) {
			return version{}, err
		} else if err == nil && next.UUID() == t.UUID() && slices.ContainsFunc(append(late, last), func(v version) bool { return follows(next, v.location) }) {
			late = append(late, version{next, d.Name, entry.Location}) // in order, since a name starts with its version's number
		}
	}
	for _, v := range slices.Backward(late) {
		report, err := reach.Check(ctx, r.Files, v.Table, v.location)
		if err != nil {
			return version{}, err
		}
		if i := slices.IndexFunc(report.Problems, func(p reach.Problem) bool { return p.State == reach.Unverified }); i >= 0 {
			return version{}, errs.Unavailable.Errorf("%s may be the table's last version: %s", v.location, report.Problems[i].Detail)
		} else if len(report.Problems) == 0 {
			return v, nil
		}
	}
	return last, nil
}
