package objstore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// DeleteAllOptions adjust [Client.DeleteAll].
type DeleteAllOptions struct {
	// SpareAfter, unless zero, spares what was modified later or is of unknown age.
	SpareAfter time.Time
	// DryRun only lists, and reports as deleted what would be.
	DryRun bool
	// Report, if set, is told of each entry that is deleted or has failed, with
	// the totals so far. Calls do not overlap, and a slow one slows the work.
	Report func(entry Entry, err error, totals Totals)
}

// Totals count the work of a recursive delete.
type Totals struct {
	Deleted int64 `json:"deleted"` // objects, without folders
	Bytes   int64 `json:"bytes"`   // of those objects
	Spared  int64 `json:"spared"`  // objects
	Failed  int64 `json:"failed"`  // objects and folders
}

// DeleteAll removes the folder prefix and all that lies under it, deleting in
// parallel while it lists. Folders go last, from the deepest, unless they hold
// something that was spared or failed. Memory grows only with their number.
//
// A key that fails does not stop the others, and a listing that fails does.
// Either is an error; every failed key goes to opts.Report.
func (c *Client) DeleteAll(ctx context.Context, prefix string, opts DeleteAllOptions) (Totals, error) {
	root, err := c.resolveFolder(prefix)
	if err != nil {
		return Totals{}, err
	}
	s := &sweep{DeleteAllOptions: opts, root: root, pending: map[string]Entry{}, occupied: map[string]bool{}}
	s.deleter = newDeleter(s.done)
	folders, err := s.deleteObjects(ctx)
	if err == nil {
		s.deleteFolders(ctx, folders)
		err = s.deleteBareRoot(ctx)
	}
	if s.firstFailure != nil {
		err = errors.Join(err, summarize(int(s.totals.Failed), s.firstFailure))
	}
	return s.totals, err
}

// A sweep is one recursive delete.
type sweep struct {
	DeleteAllOptions
	root    target
	deleter *deleter
	// bareFolders is set if the store's folders have keys with no final slash.
	bareFolders bool

	mu           sync.Mutex
	pending      map[string]Entry // by key, while the deleter has them
	occupied     map[string]bool  // the folders, by key with a final slash, in which something stays
	totals       Totals
	firstFailure *Error
}

// deleteObjects returns the folders that it met, by depth.
func (s *sweep) deleteObjects(ctx context.Context) (map[int][]Entry, error) {
	defer s.deleter.wait(ctx)
	folders := map[int][]Entry{}
	for entry, err := range s.root.entries(ctx, ListQuery{}) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, describe(OpList, s.root.location, err)
		}
		switch {
		case s.spares(entry.Object):
			s.spare(entry)
		case entry.Folder:
			depth := strings.Count(withSlash(entry.Key), "/")
			folders[depth] = append(folders[depth], entry)
			s.bareFolders = s.bareFolders || !strings.HasSuffix(entry.Key, "/")
		default:
			s.delete(ctx, entry)
		}
	}
	return folders, nil
}

func (s *sweep) deleteFolders(ctx context.Context, byDepth map[int][]Entry) {
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(byDepth))) {
		// No delete is in flight here, so occupied needs no lock.
		empty := slices.DeleteFunc(byDepth[depth], func(e Entry) bool { return s.occupied[withSlash(e.Key)] })
		for _, folder := range empty {
			s.delete(ctx, folder)
			s.deleter.flush(ctx) // a hierarchical store takes no folder in a batch
		}
		s.deleter.wait(ctx)
	}
}

// deleteBareRoot removes the folder "t", which a listing of "t/" does not show.
func (s *sweep) deleteBareRoot(ctx context.Context) error {
	c, location := s.root.client, strings.TrimSuffix(s.root.location, "/")
	if _, err := c.resolve(location); err != nil || !s.bareFolders || s.occupied[s.root.key] {
		return nil //nolint:nilerr // the top of what the client may touch stays
	}
	object, err := c.Stat(ctx, location)
	if err == nil && object.Folder && !s.spares(object) {
		s.delete(ctx, Entry{Location: location, Object: object})
		s.deleter.wait(ctx)
	}
	return ignoreAbsence(err)
}

func (s *sweep) spares(object Object) bool {
	return !s.SpareAfter.IsZero() && (object.Modified.IsZero() || object.Modified.After(s.SpareAfter))
}

func (s *sweep) delete(ctx context.Context, entry Entry) {
	t := s.root
	t.location, t.key = entry.Location, entry.Key
	s.mu.Lock()
	_, listedTwice := s.pending[entry.Key]
	s.pending[entry.Key] = entry
	s.mu.Unlock()
	switch {
	case listedTwice:
	case climbs(entry.Key):
		s.done(t, describe(OpDelete, t.location, errs.Forbidden.Errorf(`the key has a ".." part, which could lead outside the prefix`)))
	case s.DryRun:
		s.done(t, nil)
	default:
		s.deleter.add(ctx, t)
	}
}

func (s *sweep) spare(entry Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !entry.Folder {
		s.totals.Spared++
	}
	s.occupy(entry.Key)
}

func (s *sweep) done(t target, failure *Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.pending[t.key]
	delete(s.pending, t.key)
	var err error
	if failure != nil {
		err = failure
		s.totals.Failed++
		s.firstFailure = cmp.Or(s.firstFailure, failure)
		s.occupy(t.key)
	} else if !entry.Folder {
		s.totals.Deleted++
		s.totals.Bytes += entry.Size
	}
	if s.Report != nil {
		s.Report(entry, err, s.totals)
	}
}

// occupy notes that key stays, and so every folder above it.
func (s *sweep) occupy(key string) {
	for i := range len(key) {
		if key[i] == '/' {
			s.occupied[key[:i+1]] = true
		}
	}
}
