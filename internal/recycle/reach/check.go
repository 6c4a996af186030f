package reach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
)

// State is what is wrong with a file, in words for a report.
type State string

// The states. Only the store's own word makes a file missing.
const (
	Missing    State = "missing"
	WrongSize  State = "wrong size"
	Unverified State = "could not verify"
)

// Problem is a file that may not be as its table says.
type Problem struct {
	File
	State     State
	Detail    string  // the sizes, or the failure; empty if it is missing
	Snapshots []int64 // all that need it, in order of id
}

// Report is the result of a check.
type Report struct {
	Files    int       // how many were looked for
	Problems []Problem // in order of location
	// Whole is the current snapshot, or else its newest ancestor, that lacks
	// nothing which a query reads. It is nil if there is none, and if any file
	// could not be verified: nobody should roll back on a guess.
	Whole *iceberg.Snapshot
}

// Check looks for every file that t needs, and compares sizes. t was read from
// location. A snapshot that expires during the check may show as damaged.
func Check(ctx context.Context, objects *objstore.Client, t *iceberg.Table, location string) (Report, error) {
	c := &checker{
		sizes: listSizes(ctx, objects, t), stat: func(f File) (objstore.Object, error) { return objects.Stat(ctx, f.Location) },
		needs: map[objstore.Location][]int64{}, problems: map[objstore.Location]*finding{},
	}
	c.stats.SetLimit(parallelism)
	err := newWalker(objects, c).Table(ctx, t, location)
	_ = c.stats.Wait() // a failed request is a finding, not an error
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return Report{}, err
	}
	report := Report{Files: len(c.checked.files), Problems: c.findings()}
	report.Whole = newestWhole(t, report.Problems)
	return report, nil
}

// listSizes lists t's locations, to save a request for each file. It may stop
// short, since whatever it lacks is asked for by name.
func listSizes(ctx context.Context, objects *objstore.Client, t *iceberg.Table) map[digest]int64 {
	sizes := map[digest]int64{}
	var listed []string
	for _, folder := range slices.Sorted(maps.Values(iceberg.NamedLocations(t))) {
		if slices.ContainsFunc(listed, func(outer string) bool { return objstore.Within(outer, folder) }) {
			continue
		}
		listed = append(listed, folder)
		for entry, err := range objects.List(ctx, folder) {
			if place, badPlace := objstore.ParseLocation(entry.Location); err == nil && badPlace == nil && !entry.Link {
				sizes[digestOf(place)] = entry.Size
			}
		}
	}
	return sizes
}

type checker struct {
	sizes   map[digest]int64
	stat    func(File) (objstore.Object, error)
	stats   errgroup.Group
	checked Set
	needs   map[objstore.Location][]int64 // the snapshots that name each list and manifest

	mu       sync.Mutex
	problems map[objstore.Location]*finding
}

// A finding is a problem whose snapshots are not all known yet.
type finding struct {
	Problem
	through []objstore.Location // the lists and manifests that it is, or that name it
}

func (c *checker) wants(f File) bool {
	c.needs[f.Place] = append(c.needs[f.Place], f.Snapshot)
	return true
}

func (c *checker) found(f File, in objstore.Location) error {
	if f.Kind == VersionHint || f.Kind == PreviousMetadata {
		return nil
	}
	c.checked.add(f.Place)
	size, listed := c.sizes[digestOf(f.Place)]
	if wasRead := f.Kind == Manifest || f.Kind == ManifestList; !wasRead && (!listed || f.Size >= 0 && size != f.Size) {
		c.stats.Go(func() error {
			c.verify(f, in, nil)
			return nil
		})
	}
	return nil
}

func (c *checker) unreadable(f File, err error) error {
	if errs.Is(err, errs.Unsupported) {
		return err
	}
	c.checked.add(f.Place)
	if errs.Is(err, errs.Corrupt) {
		c.verify(f, f.Place, err) // its size may explain that
	} else {
		c.record(f, f.Place, err)
	}
	return nil
}

// verify asks the store about f. If its size is right, damage is still recorded.
func (c *checker) verify(f File, through objstore.Location, damage error) {
	object, err := c.stat(f)
	if err == nil && f.Size >= 0 && object.Size >= 0 && object.Size != f.Size {
		err = sizeError{stored: object.Size, stated: f.Size}
	}
	if err := cmp.Or(err, damage); err != nil {
		c.record(f, through, err)
	}
}

type sizeError struct{ stored, stated int64 }

func (e sizeError) Error() string {
	return fmt.Sprintf("it is %d bytes long, and the table says %d", e.stored, e.stated)
}

func (c *checker) record(f File, through objstore.Location, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.problems[f.Place]
	if found == nil {
		found = &finding{Problem: Problem{File: f, State: Unverified, Detail: err.Error()}}
		if errs.Is(err, errs.NotFound) {
			found.State, found.Detail = Missing, ""
		} else if errors.As(err, new(sizeError)) {
			found.State = WrongSize
		}
		c.problems[f.Place] = found
	}
	found.through = append(found.through, through)
	if f.Snapshot != 0 {
		found.Snapshots = append(found.Snapshots, f.Snapshot)
	}
}

func (c *checker) findings() []Problem {
	var problems []Problem
	for _, found := range c.problems {
		for _, place := range found.through {
			found.Snapshots = append(found.Snapshots, c.needs[place]...)
		}
		slices.Sort(found.Snapshots)
		found.Snapshots = slices.Compact(found.Snapshots)
		problems = append(problems, found.Problem)
	}
	slices.SortFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Location, b.Location) })
	return problems
}

func newestWhole(t *iceberg.Table, problems []Problem) *iceberg.Snapshot {
	broken := map[int64]bool{}
	for _, p := range problems {
		if p.State == Unverified {
			return nil
		}
		if p.Kind == Statistics || p.Kind == PartitionStatistics {
			continue // they can be computed again
		}
		for _, id := range p.Snapshots {
			broken[id] = true
		}
	}
	for s := range t.CurrentAncestry() {
		if !broken[s.ID] {
			return &s
		}
	}
	return nil
}
