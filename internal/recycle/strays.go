package recycle

import (
	"context"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/objstore"
)

const (
	// clockSkew is how far Iceberg lets a version's time fall behind its parent's.
	clockSkew = time.Minute
	// swapDelay is how long a commit that has written its file is given to swap the pointer.
	swapDelay = time.Second
	// successorGrace is how long a lone successor stops all work on an idle table.
	successorGrace = 7 * 24 * time.Hour
)

// judgeStrays looks into the listed metadata files that nothing has accounted for.
func (j *job) judgeStrays(ctx context.Context) error {
	o, err := outlineOf(j.table.Table)
	if err != nil {
		return err
	}
	history := map[string]bool{canonical(j.table.location): true}
	for _, file := range j.table.PreviousFiles() {
		history[canonical(file)] = true
	}
	var strays []string
	for _, entry := range j.metadataFiles {
		if place, err := objstore.ParseLocation(entry.Location); err == nil && !history[entry.Location] && !j.othersNeed(place) {
			strays = append(strays, entry.Location)
		}
	}
	headers, err := j.readHeaders(ctx, strays)
	if err != nil {
		return err
	}

	newest := map[string]header{} // of each foreign table
	for _, h := range headers {
		switch {
		case h.gone:
		case h.uuid != j.table.UUID():
			if j.noteForeign(h); h.uuid != "" && !h.view && h.updatedMS >= newest[h.uuid].updatedMS {
				newest[h.uuid] = h
			}
		case time.UnixMilli(h.updatedMS).After(o.horizon().Add(-clockSkew)):
			if err := j.judgeOwn(ctx, h, o, history); err != nil {
				return err
			}
		}
	}
	for _, h := range headers {
		if newest[h.uuid] == h {
			if err := j.markForeign(ctx, h); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteForeign keeps the metadata file of a table or view that no catalog of ours holds, and its folders.
func (j *job) noteForeign(h header) {
	const what = "a table or view whose metadata files have another UUID"
	j.markFile(h.file)
	j.addOwner(what, false, possibleFolders(h.location))
	if home := foldersAt(iceberg.HomeOf(h.file)); h.uuid != "" && !slices.ContainsFunc(j.own, home.holds) {
		j.addOwner(what, false, home) // it may have been copied here
	}
}

func (j *job) markForeign(ctx context.Context, h header) error {
	t, err := j.readTable(ctx, h.file)
	if unusable(err) {
		j.addOwner("a table that cannot be read", !errs.Is(err, errs.NotFound), possibleFolders(h.location))
		return nil
	} else if err != nil {
		return err
	}
	j.addOwner("a table whose metadata files have another UUID", false, possibleFolders(namedLocations(t)...))
	_, err = j.markVersion(ctx, j.Recycler, t, h.file)
	return err
}

// judgeOwn decides about a recent version of the table that is not in its history.
//
// If it was built on a version that something else followed, it lost a race, and is
// litter. If it was built on another stray, then that was once current somewhere.
// If it was built on the current one, nothing tells a commit that died before its swap from
// one that a restored catalog has forgotten, until the table's next commit.
func (j *job) judgeOwn(ctx context.Context, h header, o outline, history map[string]bool) error {
	t, err := j.readTable(ctx, h.file)
	if errs.Is(err, errs.NotFound) || errs.Is(err, errs.Invalid) { // gone, or half written
		j.markFile(h.file)
		return nil
	} else if err != nil {
		return err
	}
	parent, updated := parentOf(t), time.UnixMilli(h.updatedMS)
	switch successor := parent == canonical(j.table.location); {
	case successor && time.Since(updated) > successorGrace:
	case follows(t, j.table.location), !history[parent] && h.updatedMS > o.UpdatedMS:
		return j.unexplained(ctx, h)
	case history[parent], !updated.After(o.horizon()):
		return nil
	}
	_, err = j.markVersion(ctx, j.Recycler, t, h.file)
	return err
}

func parentOf(t *iceberg.Table) string {
	if log := t.PreviousFiles(); len(log) > 0 {
		return canonical(log[len(log)-1])
	}
	return ""
}

// follows reports whether t has a file in its log.
func follows(t *iceberg.Table, file string) bool {
	file = canonical(file)
	return slices.ContainsFunc(t.PreviousFiles(), func(previous string) bool { return canonical(previous) == file })
}

// unexplained stops the run, unless the newer version turns out to be a commit that failed or was under way.
func (j *job) unexplained(ctx context.Context, h header) error {
	doubts, err := j.Ledger.Doubts(ctx)
	if err != nil || slices.ContainsFunc(doubts, func(e ledger.Entry) bool {
		ruledOut := e.State == ledger.Refused || e.State == ledger.Closed
		return ruledOut && slices.ContainsFunc(writtenBy(e), func(file string) bool { return canonical(file) == h.file })
	}) {
		return err
	}
	if time.Since(time.UnixMilli(h.updatedMS)) < clockSkew {
		select {
		case <-time.After(swapDelay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if moved, err := j.moved(ctx); err != nil {
		return err
	} else if moved {
		return errChanged
	}
	if exists, err := j.Files.Exists(ctx, h.file); err != nil || !exists {
		return err
	}
	return stop("%s is a newer version of the table than the catalog's, %s: if the catalog was restored from a backup, register the newest; "+
		"if a commit died, the table's next commit settles it", h.file, j.table.location)
}
