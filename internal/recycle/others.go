package recycle

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// others is what anything but the job's own version has in the table's locations.
type others struct {
	doubts   map[string][]ledger.Entry // by catalog
	theirs   reach.Set
	borrowed []*reach.Set
	owners   []owner
}

// An owner has a folder at, inside or above one of the table's. It goes
// unnamed, since whoever reads a report may not be allowed to see it.
type owner struct {
	folder string
	what   string
	opaque bool // any file in the folder may be its own, even one that the table names
}

func (o owner) String() string { return o.folder + " is the folder of " + o.what }

// addOwner notes those of an owner's folders that concern the table, and reports whether there are any.
func (j *job) addOwner(what string, opaque bool, theirs folders) (concerned bool) {
	for _, folder := range theirs {
		if o := (owner{folder, what, opaque}); j.own.overlaps(folders{folder}) {
			if concerned = true; !slices.Contains(j.owners, o) {
				j.owners = append(j.owners, o)
			}
		}
	}
	return concerned
}

// ownerOf returns an owner whose folder holds a file. If the table names the file, only an opaque one counts.
func (j *job) ownerOf(location string, named bool) (owner, bool) {
	for _, o := range j.owners {
		if (o.opaque || !named) && strings.HasPrefix(location, o.folder) {
			return o, true
		}
	}
	return owner{}, false
}

// othersNeed reports whether anything but the table reaches a file.
func (j *job) othersNeed(place objstore.Location) bool {
	return j.theirs.MayHave(place) || slices.ContainsFunc(j.borrowed, func(s *reach.Set) bool { return s.MayHave(place) })
}

// markVersion marks a version that is not the job's, and returns the manifests that it lacks.
func (j *job) markVersion(ctx context.Context, in *Recycler, t *iceberg.Table, location string) ([]reach.File, error) {
	files, err := reach.MetadataFiles(t, location)
	if err != nil {
		return nil, err
	}
	missing, err := reach.Freed(ctx, in.Files, t, &j.theirs, j.theirs.Mark)
	for _, f := range files {
		_ = j.theirs.Mark(f)
	}
	if errs.Is(err, errs.Unsupported) {
		err = stop("%s may name the table's files, but: %v", location, err)
	}
	return missing, err
}

// readerOf returns the recycler whose storage client can read a file of neighbour's.
func (j *job) readerOf(neighbour *Recycler, location string) *Recycler {
	if neighbour.Files.Check(location) == nil {
		return neighbour
	}
	return j.Recycler
}

func (j *job) markFile(location string) {
	if place, err := objstore.ParseLocation(location); err == nil {
		_ = j.theirs.Mark(reach.File{Place: place})
	}
}

// markOthers finds whatever else may have files in the table's locations. The doubts have been marked.
func (j *job) markOthers(ctx context.Context) error {
	neighbours := j.Neighbours(j.own)
	for _, n := range neighbours {
		s, err := n.survey(ctx, j.run.Since, j.doubts[n.Name])
		if err != nil {
			return failure{errs.Unavailable.Errorf("looking for other tables in catalog %s: %w", n.Name, err)}
		}
		j.borrowed = append(j.borrowed, &s.borrowed)
		for _, h := range s.holdings {
			if err := j.markHolding(ctx, n, h); err != nil {
				return err
			}
		}
	}
	for _, n := range neighbours {
		if err := j.markDropped(ctx, n); err != nil {
			return err
		}
	}
	return j.judgeStrays(ctx)
}

func (j *job) markHolding(ctx context.Context, n *Recycler, h holding) error {
	twin := h.UUID == j.table.UUID()
	if twin && j.drop == "" && n == j.Recycler && h.ID.Key() == j.table.id.Key() {
		return nil
	}
	if err := j.own.checkAliases(h.folders, h.ID.Name == ""); err != nil {
		return err
	}
	switch {
	case !twin && !j.own.overlaps(h.folders):
	case h.ID.Name == "": // every table lies in some namespace's folder
		j.addOwner("a namespace", false, slices.DeleteFunc(slices.Clone(h.folders), func(f string) bool { return !j.own.holds(f) }))
	case h.Kind == catalog.View:
		j.addOwner("a view", false, h.folders)
	case h.Kind != catalog.Table:
		j.addOwner("a table that is not Iceberg's", true, h.folders)
	default:
		return j.markNeighbour(ctx, n, h)
	}
	return nil
}

// markNeighbour marks a live table as it is now, not as it was surveyed.
func (j *job) markNeighbour(ctx context.Context, n *Recycler, surveyed holding) error {
	h, err := n.Inventory.Holding(ctx, surveyed.ID)
	switch {
	case err != nil:
		return errs.KindOf(err).Errorf("another table has files at %s, and cannot be read: %w", surveyed.folders, err)
	case h.Kind != catalog.Table || h.UUID != surveyed.UUID:
		return errChanged
	case h.UUID == j.table.UUID() && j.drop != "":
		return skip("a table with its UUID is registered, so it was renamed or brought back")
	}
	j.addOwner("another table", false, surveyed.folders)

	reader := j.readerOf(n, h.MetadataLocation)
	t, err := reader.readTable(ctx, h.MetadataLocation)
	if err == nil {
		var missing []reach.File
		if missing, err = j.markVersion(ctx, reader, t, h.MetadataLocation); err == nil && len(missing) > 0 {
			err = errs.NotFound.Errorf("%s is missing", missing[0].Location)
		}
	}
	if errs.Is(err, errs.NotFound) {
		if now, err := n.Inventory.Holding(ctx, h.ID); err == nil && now.MetadataLocation != h.MetadataLocation {
			return errChanged
		}
	}
	if err != nil && errs.KindOf(err).Final() {
		return stop("another table has files at %s, and cannot be read whole: %v", surveyed.folders, err)
	}
	return err
}

// markDropped marks the tables that can be undropped, or whose own purge is yet to end.
func (j *job) markDropped(ctx context.Context, n *Recycler) error {
	records, err := n.dropped.All(ctx)
	if err != nil {
		return err
	}
	for _, d := range records {
		theirs := possibleFolders(locationsOf(d)...)
		if err := j.own.checkAliases(theirs, false); err != nil && d.ID != j.drop {
			return err
		}
		if d.ID == j.drop || d.UUID != j.table.UUID() && !d.Borrower && !j.own.overlaps(theirs) {
			continue
		}
		unproved := d.State == dropped.Sending
		if d.UUID == j.table.UUID() { // whatever followed it is the job's own history
			d.State, d.GoneBy = dropped.Kept, time.Time{}
		}
		reader := j.readerOf(n, d.MetadataLocation)
		v, err := reader.lastVersion(ctx, d)
		switch {
		case errs.Is(err, errs.NotFound):
			j.addOwner("a dropped table", false, theirs)
			continue
		case unusable(err):
			j.addOwner("a dropped table that cannot be read", true, theirs)
			continue
		case err != nil:
			return err
		case v.UUID() != j.table.UUID():
			j.addOwner("a dropped table", false, theirs)
		case j.drop != "" && d.ID < j.drop: // IDs are in the order of time
			continue
		case j.drop != "" && unproved:
			return errs.Conflict.Errorf("%w: a later drop of the table is not settled", ErrBusy)
		case j.drop != "":
			return skip("it was dropped again since, and that drop decides")
		}
		if _, err := j.markVersion(ctx, reader, v.Table, v.location); err != nil {
			return err
		}
	}
	return nil
}
