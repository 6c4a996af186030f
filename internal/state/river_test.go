package state

import (
	"errors"
	"testing"

	"github.com/riverqueue/river"
	"golang.org/x/sync/errgroup"
)

type errand struct{}

func (errand) Kind() string { return "errand" }

func TestRiverJoinsAnOlderDatabaseAndTakesTurnsWithItsWrites(t *testing.T) {
	const beforeJobs, each = 3, 20
	dir := olderDatabase(t, beforeJobs, addNamespace)

	for range 2 {
		db := mustOpen(t, dir)
		var all errgroup.Group
		for range each {
			all.Go(func() error { return write(t, db, "UPDATE refreshes_head SET id = id + 1") })
			all.Go(func() error {
				client, err := db.NewRiver(t.Context(), &river.Config{})
				if err == nil {
					_, err = client.InsertMany(t.Context(), []river.InsertManyParams{{Args: errand{}}})
				}
				return err
			})
		}
		if err := errors.Join(all.Wait(), db.Close()); err != nil {
			t.Fatal(err)
		}
	}
	q := mustOpen(t, dir).Read()
	kept, jobs, writes := number(t, q, countNamespaces), number(t, q, "SELECT count(*) FROM river_job"), number(t, q, "SELECT id FROM refreshes_head")
	if kept != 1 || jobs != 2*each || writes != 2*each {
		t.Errorf("%d namespaces, %d jobs and %d writes; want 1, %d and %[4]d", kept, jobs, writes, 2*each)
	}
}
