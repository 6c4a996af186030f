package commit_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
)

func TestARefusalDeletesOnlyTheFileThatWeWrote(t *testing.T) {
	g := newGateway(t)
	before := g.metadataFiles()
	g.store.intercept = func(context.Context, func() commit.Outcome) commit.Outcome {
		return commit.Refused{Reason: errs.Forbidden.Errorf("no")}
	}
	wantKind(t, g.commit(setProperties(`"k": "v"`)), errs.Forbidden)
	_, err := g.Register(t.Context(), catalog.Table, id("copy"), "file://"+before[0], false)
	wantKind(t, err, errs.Forbidden)
	if after := g.metadataFiles(); g.store.intercepted != 2 || !slices.Equal(after, before) {
		t.Errorf("after %d refusals the files are %v, want %v", g.store.intercepted, after, before)
	}
}

func TestALostRaceIsAppliedAgainWhileItsRequirementsHold(t *testing.T) {
	for name, tc := range map[string]struct {
		rival string
		want  error
		files int
	}{
		"they hold":                 {setProperties(`"k": "v"`), nil, 3},
		"they fail":                 {icebergtest.AppendJSON(0, 2, 1), commit.ErrMoved, 2},
		"the rival is our own copy": {icebergtest.AppendJSON(0, 1, 1), nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGateway(t)
			g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome {
				g.store.intercept = nil
				must(t, g.rival().commit(tc.rival))
				return send()
			}
			err := g.commit(icebergtest.AppendJSON(0, 1, 1))
			if errs.KindOf(err) != errs.KindOf(tc.want) || (err == nil) != (tc.want == nil) {
				t.Errorf("got %v, want the kind of %v", err, tc.want)
			}
			if files := g.metadataFiles(); g.store.intercepted != 1 || len(files) != tc.files {
				t.Errorf("after %d races the files are %v, want %d of them", g.store.intercepted, files, tc.files)
			}
		})
	}
}

func TestADuplicateIsKnownThoughItExpiredASnapshotOfItsOwn(t *testing.T) {
	g := newGateway(t)
	must(t, g.commit(icebergtest.TransactionJSON()))
	first := g.load()
	must(t, g.commit(icebergtest.TransactionJSON()))
	if again := g.load(); again != first {
		t.Errorf("the duplicate changed %s into %s", first, again)
	}
}

func TestEndlessRacesEndInAConflict(t *testing.T) {
	g := newGateway(t)
	g.store.intercept = func(context.Context, func() commit.Outcome) commit.Outcome {
		return commit.Refused{Reason: commit.ErrMoved}
	}
	wantKind(t, g.commit(setProperties(`"k": "v"`)), errs.Conflict)
	if files := g.metadataFiles(); g.store.intercepted != 16 || len(files) != 1 {
		t.Errorf("after %d races the files are %v", g.store.intercepted, files)
	}
}

func TestATransactionRechecksATableThatItOnlyReads(t *testing.T) {
	g := newGateway(t)
	g.create("other")
	g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome {
		g.store.intercept = nil
		must(t, g.rival().commit(icebergtest.AppendJSON(0, 1, 1)))
		return send()
	}
	_, err := g.CommitTables(t.Context(), []catalog.TableCommit{
		change(t, "other", setProperties(`"k": "v"`)),
		change(t, "t", `{"requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": null}], "updates": []}`),
	})
	wantKind(t, err, errs.Conflict)
}

func TestAFailedFileWriteSwapsNothing(t *testing.T) {
	g := newGateway(t)
	g.create("other")
	before := g.metadataFiles()
	g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome { return send() }
	full := g.faults.Inject(&drivertest.Fault{Op: objstore.OpCreate, Contains: "/other-", Err: errs.Unavailable.Errorf("disk full")})

	_, err := g.CommitTables(t.Context(), []catalog.TableCommit{
		change(t, "t", setProperties(`"k": "v"`)), change(t, "other", setProperties(`"k": "v"`)),
	})
	wantKind(t, err, errs.Unavailable)
	if after := g.metadataFiles(); full.Fired() != 1 || g.store.intercepted != 0 || !slices.Equal(after, before) {
		t.Errorf("%d faults and %d swaps left %v, want %v", full.Fired(), g.store.intercepted, after, before)
	}
}

func TestHangingUpDoesNotCancelASwap(t *testing.T) {
	g := newGateway(t)
	ctx, hangUp := context.WithCancel(t.Context())
	writing := g.faults.Inject(&drivertest.Fault{Op: objstore.OpCreate, Do: func(objstore.Request) { hangUp() }})
	g.store.intercept = func(ctx context.Context, send func() commit.Outcome) commit.Outcome {
		must(t, ctx.Err())
		return send()
	}
	_, err := g.CommitTables(ctx, []catalog.TableCommit{change(t, "t", setProperties(`"k": "v"`))})
	if err != nil || writing.Fired() != 1 || g.store.intercepted != 1 {
		t.Errorf("got %v after %d hang-ups and %d swaps", err, writing.Fired(), g.store.intercepted)
	}
}

func TestCommitsToOneTableQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGatewayOf(t, recording, 0)
		gate := make(chan struct{})
		g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome {
			<-gate
			return send()
		}
		results := make(chan error)
		impatient, giveUp := context.WithCancel(t.Context())
		for i, ctx := range []context.Context{t.Context(), impatient, t.Context()} {
			go func() {
				_, err := g.CommitTables(ctx, []catalog.TableCommit{change(t, "t", setProperties(fmt.Sprintf(`"k": "%d"`, i)))})
				results <- err
			}()
			synctest.Wait()
		}
		giveUp()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("the writer that left the queue got %v", err)
		}
		close(gate)
		must(t, errors.Join(<-results, <-results))
		if g.store.intercepted != 2 {
			t.Errorf("%d swaps for 2 commits", g.store.intercepted)
		}
	})
}

func TestOldMetadataIsDeletedOnlyOnRequest(t *testing.T) {
	g := newGateway(t)
	must(t, g.commit(setProperties(`"write.metadata.previous-versions-max": "1"`)))
	must(t, g.commit(setProperties(`"k": "1"`)))
	must(t, g.commit(setProperties(`"write.metadata.delete-after-commit.enabled": "true"`)))
	if files := g.metadataFiles(); len(files) != 3 {
		t.Fatalf("the files are %v, want the last two and the one that fell off the log earlier", files)
	}

	broken := g.faults.Inject(&drivertest.Fault{Op: objstore.OpDelete, Err: errs.Unavailable.Errorf("no deletes today")})
	if err := g.commit(setProperties(`"k": "3"`)); err != nil || broken.Fired() != 1 {
		t.Errorf("got %v after %d failed deletes, want success after 1", err, broken.Fired())
	}
}

func TestARegisteredLogCannotDeleteOtherFiles(t *testing.T) {
	g := newGateway(t)
	victim, dataFile := g.metadataFiles()[0], filepath.Join(g.dir, "x", "metadata", "rows.parquet")
	metadata := fmt.Sprintf(`{"format-version": 1, "location": "file://%s/x", "last-updated-ms": 5, "last-column-id": 0,
		"schema": {"type": "struct", "fields": []}, "partition-spec": [],
		"metadata-log": [{"timestamp-ms": 1, "metadata-file": "file://%s"}, {"timestamp-ms": 2, "metadata-file": "file://%s"}]}`,
		g.dir, victim, dataFile)
	must(t, os.MkdirAll(filepath.Dir(dataFile), 0o755))
	must(t, os.WriteFile(dataFile, nil, 0o600))
	must(t, os.WriteFile(filepath.Join(g.dir, "x", "v1.json"), []byte(metadata), 0o600))
	_, err := g.Register(t.Context(), catalog.Table, id("x"), "file://"+g.dir+"/x/v1.json", false)
	must(t, err)

	_, err = g.CommitTables(t.Context(), []catalog.TableCommit{change(t, "x",
		setProperties(`"write.metadata.previous-versions-max": "1", "write.metadata.delete-after-commit.enabled": "true"`))})
	must(t, err)
	for _, file := range []string{victim, dataFile} {
		if _, err := os.Stat(file); err != nil {
			t.Error(err)
		}
	}
}
