package rest_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/source/rest"
)

var (
	applied   = []ledger.State{ledger.Applied}
	abandoned = []ledger.State{ledger.Abandoned}
	refused   = []ledger.State{ledger.Refused}

	firstAppend = change(table, icebergtest.AppendJSON(0, 1, 1))
)

func TestAnAppliedWriteSucceedsWhateverBecomesOfItsReply(t *testing.T) {
	for name, act := range map[string]action{
		"lost":          hangUp,
		"500":           typed(http.StatusInternalServerError, "CommitStateUnknownException", "unknown"),
		"502":           answer(http.StatusBadGateway, "<html>"),
		"503":           typed(http.StatusServiceUnavailable, "ServiceUnavailableException", "try again"),
		"504":           answer(http.StatusGatewayTimeout, ""),
		"a proxy's 404": answer(http.StatusNotFound, "<html>"),
		"Polaris's 400": typed(http.StatusBadRequest, "CommitStateUnknownException", "unknown"),
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(f *fixture) {
				for _, w := range everyWrite {
					f.reset()
					f.inject(writes, 1, after(act))
					f.equal(w.name, w.run(f), nil)
					f.equal(w.name+": times sent", len(f.history(writes)), 1)
				}
				f.equal("doubts", f.doubts(), slices.Repeat(applied, len(everyWrite)))
			})
		})
	}
}

func TestAnUpstreamsOwnDoubtIsNoRefusalWhateverItsStatus(t *testing.T) {
	run(t, func(f *fixture) {
		for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusTooManyRequests} {
			f.inject(writes, 1, typed(status, "CommitStateUnknownException", "unknown"))
			f.fails(errs.OutcomeUnknown, commitTo(f.ctx, f.gate, firstAppend))
		}
	})
}

// Java's servers read the new metadata file for their reply, so a commit can be applied and still fail for its storage.
func TestARefusalIsNoProofWhileTheUpstreamCannotReadTheTable(t *testing.T) {
	for name, act := range map[string]action{
		"a missing file": typed(http.StatusNotFound, "NotFoundException", "Failed to open input stream for file: /t/metadata/1.metadata.json"),
		"a denied read":  typed(http.StatusForbidden, "S3Exception", "Access Denied"),
		"an expired key": typed(http.StatusBadRequest, "S3Exception", "The provided token has expired"),
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(f *fixture) {
				f.inject(writes, 1, after(act))
				f.inject(reads, 2, act)
				f.ok(commitTo(f.ctx, f.gate, firstAppend))
			})
		})
	}
}

func TestACallerThatIsDeniedBothWaysGetsItsRefusal(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(catalogCalls, 2, typed(http.StatusForbidden, "ForbiddenException", "no"))
		f.fails(errs.Forbidden, commitTo(f.ctx, f.gate, firstAppend))
		f.equal("doubts", f.doubts(), []ledger.State{})
	})
}

func TestASettledWriteHasItsResult(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(writes, 3, after(answer(http.StatusOK, "{")))
		committed, err := f.gate.CommitTables(f.ctx, []catalog.TableCommit{firstAppend})
		f.ok(err)
		f.equal("the table", committed[0], f.must(f.load(f.ctx)))
		props, err := f.gate.CreateNamespace(f.ctx, ns.Child("a"), catalog.Properties{"k": "v"})
		f.equal("the namespace", []any{err, props["k"], props["location"] != ""}, []any{nil, "v", true})
		removed, err := f.gate.UpdateNamespace(f.ctx, ns.Child("a"), nil, []string{"absent", "k"})
		f.equal("what was removed", []any{err, removed}, []any{nil, []string{"k"}})
	})
}

func TestAWriteThatHasNotArrivedIsUnknownAndWatched(t *testing.T) {
	run(t, func(f *fixture) {
		for i, w := range everyWrite {
			f.reset()
			hold, deliver := delay()
			f.inject(writes, 1, hold)
			f.fails(errs.OutcomeUnknown, w.run(f))
			f.equal(w.name+", before it arrives", f.settle()[i], ledger.Abandoned)

			f.equal(w.name+" arrives", deliver()/100, 2)
			want := ledger.Abandoned // since a second try by its client would look the same
			if slices.Contains([]string{"append", "staged create", "transaction with a snapshot"}, w.name) {
				want = ledger.Applied
			}
			f.equal(w.name+", afterwards", f.settle()[i], want)
			entries, err := f.ledger.Doubts(f.ctx)
			f.ok(err)
			f.equal(w.name+" has been seen", strings.HasPrefix(entries[i].Evidence, "the upstream shows it"), true)
			f.equal(w.name+": times sent", len(f.history(writes)), 1)
		}
	})
}

func TestWhatWasThereBeforeOrIsAnothersProvesNothing(t *testing.T) {
	run(t, func(f *fixture) {
		unknown := func(meanwhile func() error, write func() error) {
			f.Helper()
			f.inject(writes, 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				f.equal("meanwhile", meanwhile(), nil)
				w.WriteHeader(http.StatusBadGateway)
			})
			f.fails(errs.OutcomeUnknown, write())
		}
		nothing := func() error { return nil }
		set := func(c catalog.Catalog, value string) func() error {
			return func() error { return commitTo(f.ctx, c, change(table, setProperty("k", value))) }
		}
		create := func(c catalog.Catalog, name string, columns int) func() error {
			return func() error { return errOf(c.CreateTable(f.ctx, id(name), icebergtest.Definition(columns))) }
		}
		unknown(set(f.direct, "theirs"), set(f.gate, "ours"))
		unknown(nothing, set(f.gate, "theirs"))
		unknown(nothing, create(f.gate, "t", 2))
		unknown(create(f.direct, "u", 1), create(f.gate, "u", 2))
		unknown(nothing, func() error { return errOf(f.gate.CreateNamespace(f.ctx, ns, nil)) })
		unknown(set(f.direct, "half"), func() error {
			return commitTo(f.ctx, f.gate, change(table, setProperty("k", "half")), change(id("u"), setProperty("k", "half")))
		})
		unknown(func() error { // another table, which shows the change
			return errors.Join(f.direct.Drop(f.ctx, catalog.Table, table), create(f.direct, "t", 2)(), set(f.direct, "ours")())
		}, set(f.gate, "ours"))
		unknown(func() error { // another table, under the new name
			return errors.Join(f.direct.Drop(f.ctx, catalog.Table, table), create(f.direct, "w", 2)())
		}, func() error { return f.gate.Rename(f.ctx, catalog.Table, table, id("w")) })
	})
}

func TestAnAppendIsRuledOutOnlyByARivalInItsPlace(t *testing.T) {
	for name, c := range map[string]struct {
		arrives bool
		then    []string
		want    []ledger.State
	}{
		"a rival":             {false, []string{icebergtest.AppendJSON(1, 3, 2)}, refused},
		"applied and expired": {true, []string{icebergtest.AppendJSON(2, 3, 3, 2)}, abandoned},
		"applied and rolled back": {true, []string{
			updates(`{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": 1}`), icebergtest.AppendJSON(1, 3, 3, 2),
		}, abandoned},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(f *fixture) {
				f.ok(commitTo(f.ctx, f.direct, firstAppend))
				hold, deliver := delay()
				f.inject(writes, 1, hold)
				f.fails(errs.OutcomeUnknown, commitTo(f.ctx, f.gate, change(table, icebergtest.AppendJSON(1, 2, 2))))
				if c.arrives {
					f.equal("status", deliver(), http.StatusOK)
				}
				for _, body := range c.then {
					f.ok(commitTo(f.ctx, f.direct, change(table, body)))
				}
				f.equal("doubts", f.settle(), c.want)
			})
		})
	}
}

func TestADoubtOutlivesAnOutageAndARestart(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(writes, 1, after(hangUp))
		f.inject(reads, always, answer(http.StatusServiceUnavailable, ""))
		f.fails(errs.OutcomeUnknown, commitTo(f.ctx, f.gate, firstAppend))
		f.equal("in the outage", f.settle(), []ledger.State{ledger.Open})
		f.reopen(func(*rest.Options) {})
		f.equal("afterwards", f.settle(), applied)
	})
}

func TestARefusalWaitsForTheCheckForADuplicate(t *testing.T) {
	conflict := typed(http.StatusConflict, "CommitFailedException", "Requirement failed")
	run(t, func(f *fixture) {
		f.inject(writes, 2, after(conflict)) // as from a proxy that resends
		f.ok(commitTo(f.ctx, f.gate, firstAppend))
		f.ok(commitTo(f.ctx, f.gate, change(id("u"), stagedCreate(f.location+"/u"))))

		stale := change(table, icebergtest.AppendJSON(0, 2, 2))
		f.inject(writes, 1, typed(http.StatusConflict, "", "as Nessie has it"))
		f.fails(errs.Conflict, commitTo(f.ctx, f.gate, stale))
		f.inject(reads, 3, answer(http.StatusBadGateway, ""))
		f.fails(errs.Conflict, commitTo(f.ctx, f.gate, stale))
		f.equal("after a short outage", f.doubts(), refused)
		f.inject(reads, always, answer(http.StatusBadGateway, ""))
		f.fails(errs.OutcomeUnknown, commitTo(f.ctx, f.gate, stale))
	})
}

func TestACommitIsKnownThoughItExpiredASnapshotOfItsOwn(t *testing.T) {
	run(t, func(f *fixture) {
		transaction := change(table, icebergtest.TransactionJSON())
		f.inject(writes, 1, after(hangUp))
		f.ok(commitTo(f.ctx, f.gate, transaction))
		f.inject(writes, 1, typed(http.StatusConflict, "CommitFailedException", "Requirement failed"))
		f.ok(commitTo(f.ctx, f.gate, transaction))
	})
}

func TestAWriteThatNeverLeftIsNoDoubt(t *testing.T) {
	run(t, func(f *fixture) {
		down := false
		f.reopen(func(o *rest.Options) {
			o.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
				if down {
					return nil, net.ErrClosed
				}
				return f.dial(ctx, network, address)
			}
		})
		f.must(f.load(f.ctx))
		time.Sleep(30 * time.Second) // for the idle connection to go
		down = true
		for _, w := range everyWrite {
			f.fails(errs.Unavailable, w.run(f))
		}
		f.equal("doubts", f.doubts(), []ledger.State{})
	})
}

func TestAClientThatHangsUpCancelsNothing(t *testing.T) {
	run(t, func(f *fixture) {
		ctx, hangUp := context.WithTimeout(f.ctx, time.Millisecond)
		defer hangUp()
		f.inject(writes, 1, slowly)
		f.ok(commitTo(ctx, f.gate, firstAppend))
		f.equal("doubts", f.doubts(), []ledger.State{})
	})
}

func TestAWriteIsResentOnlyByUsAndUnderTheUpstreamsKey(t *testing.T) {
	runKeyed(t, time.Hour, func(f *fixture) {
		for _, w := range everyWrite {
			f.reset()
			f.inject(writes, 1, hangUp)
			f.equal(w.name, w.run(f), nil)
			sent := f.history(writes)
			key := sent[0].header.Get("Idempotency-Key")
			f.equal(w.name+": twice, under one key", len(sent) == 2 && key != "" && key == sent[1].header.Get("Idempotency-Key"), true)
		}
		f.equal("doubts, which a resend by net/http would have hidden", f.doubts(), slices.Repeat(applied, len(everyWrite)))

		f.reset()
		f.inject(writes, 1, hangUp)
		f.inject(writes, 1, typed(http.StatusConflict, "CommitFailedException", "the first copy is still running"))
		f.fails(errs.OutcomeUnknown, commitTo(f.ctx, f.gate, change(id("created"), icebergtest.AppendJSON(0, 1, 1))))
		f.equal("times sent", len(f.history(writes)), 2)
	})
}

func TestARetryUnderTheClientsKeyGetsTheSettledAnswer(t *testing.T) {
	run(t, func(f *fixture) {
		keyed, ctx := idempotent.Wrap(f.gate, f.ledger, time.Minute), catalog.WithKey(f.ctx, catalog.Key{ID: "key", Digest: "digest"})
		hold, deliver := delay()
		f.inject(writes, 1, hold)
		f.fails(errs.OutcomeUnknown, commitTo(ctx, keyed, firstAppend))
		f.fails(errs.OutcomeUnknown, commitTo(ctx, keyed, firstAppend))
		deliver()
		f.equal("doubts", f.settle(), applied)
		f.ok(commitTo(ctx, keyed, firstAppend))
		f.equal("times sent", len(f.history(writes)), 1)
	})
}

func TestADropInDoubtGuardsItsName(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(writes, 1, hangUp)
		f.fails(errs.OutcomeUnknown, f.gate.PurgeTable(f.ctx, table))
		f.ok(f.gate.Drop(f.ctx, catalog.Table, table))
		f.equal("doubts", f.settle(), abandoned)

		f.fails(errs.Conflict, errOf(f.gate.CreateTable(f.ctx, table, icebergtest.Definition(1))))
		f.fails(errs.Conflict, commitTo(f.ctx, f.gate, change(table, stagedCreate(f.location+"/t"))))
		f.fails(errs.Conflict, f.gate.Rename(f.ctx, catalog.View, view, table))
		time.Sleep(10 * time.Minute)
		f.must(f.gate.CreateTable(f.ctx, table, icebergtest.Definition(1)))
	})
}

func TestATableThatCannotBeLoadedCanBeDropped(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(reads, 1, typed(http.StatusInternalServerError, "RuntimeIOException", "the metadata file is damaged"))
		f.inject(writes, 1, after(hangUp))
		f.ok(f.gate.Drop(f.ctx, catalog.Table, table))

		f.inject(reads, 1, typed(http.StatusNotFound, "NotFoundException", "Location does not exist: s3://b/v/metadata/1.metadata.json"))
		f.ok(f.gate.Drop(f.ctx, catalog.View, view))
	})
}
