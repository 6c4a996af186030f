package recycle

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/objstore"
)

// markDoubts marks the metadata that writes in doubt may yet make current.
func (j *job) markDoubts(ctx context.Context) error {
	j.doubts = map[string][]ledger.Entry{}
	for _, n := range j.Neighbours(j.own) {
		entries, err := j.Ledger.Unsettled(ctx, n.Name)
		if err != nil {
			return err
		}
		j.doubts[n.Name] = entries
		for _, e := range entries {
			if err := j.markDoubt(ctx, n, e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) markDoubt(ctx context.Context, n *Recycler, e ledger.Entry) error {
	if len(e.Files) == 0 && j.blinds(n, e) {
		return awaitDoubt(e)
	}
	for _, file := range e.Files {
		reader := j.readerOf(n, file)
		t, err := reader.readTable(ctx, file)
		if unusable(err) { // a view's, or nothing that a table could be made of
			j.markFile(file)
			continue
		} else if err != nil {
			return err
		}
		ours := t.UUID() == j.table.UUID()
		if ours && j.drop != "" {
			return awaitDoubt(e)
		}
		theirs := possibleFolders(append(namedLocations(t), objstore.FolderOf(file))...)
		if err := j.own.checkAliases(theirs, false); err != nil {
			return err
		}
		if ours || j.addOwner("a table whose write is in doubt", false, theirs) || !t.GCEnabled() {
			if _, err := j.markVersion(ctx, reader, t, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// blinds reports whether e, which names no file, may give the table files all the same, as an upstream's can.
func (j *job) blinds(n *Recycler, e ledger.Entry) bool {
	if e.Operation == "register" {
		return j.drop != ""
	}
	settling := e.State != ledger.Sending || e.Holder == ""
	return e.Operation == "commit" && settling && n == j.Recycler && slices.Contains(e.Names, j.table.id.String())
}

func awaitDoubt(e ledger.Entry) error {
	if e.State == ledger.Abandoned {
		return stop("a write that may need its files is in doubt until entry %s is closed with `lakegate commits close`", e.ID)
	}
	return errs.Conflict.Errorf("%w: entry %s of the ledger is being settled", ErrBusy, e.ID)
}
