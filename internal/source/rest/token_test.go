package rest_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/source/rest"
)

var rejections = []int{http.StatusUnauthorized, 419}

// inParallel makes 100 reads, none of which another can answer.
func (f *fixture) inParallel(check func(error)) {
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() { check(errOf(f.gate.List(f.ctx, catalog.Table, ns, catalog.Page{}))) })
	}
	wg.Wait()
}

func (f *fixture) mentions(err error, words ...string) {
	f.Helper()
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			f.Errorf("%q does not mention %q", err, word)
		}
	}
}

func TestATokenEndpointThatIsDownPastExpiryNeedsNoRestart(t *testing.T) {
	run(t, func(f *fixture) {
		f.tokenLifetime = 5 * time.Second
		f.reopen(func(*rest.Options) {})
		f.must(f.load(f.ctx))

		f.inject(tokenRequests, always, answer(http.StatusNotFound, "down"))
		time.Sleep(time.Hour)
		f.inParallel(func(err error) { f.equal("in the outage", errs.KindOf(err), errs.Unavailable) })

		f.reset()
		f.inParallel(func(err error) { f.equal("afterwards", err, nil) })
		f.equal("token requests", len(f.history(tokenRequests)), 1)
	})
}

func TestConcurrentRejectionsShareOneRenewal(t *testing.T) {
	for _, status := range rejections {
		run(t, func(f *fixture) {
			f.inParallel(func(err error) { f.equal("before", err, nil) })
			old := f.history(catalogCalls)
			f.reset()

			f.inject(bearing("token-1"), always, answer(status, ""))
			f.inParallel(func(err error) { f.equal(fmt.Sprint("after a ", status), err, nil) })
			f.equal("token requests", len(f.history(tokenRequests)), 1)

			synctest.Wait()
			for _, c := range old {
				if c.conn.SetDeadline(time.Time{}) == nil {
					f.Fatal("a connection that carried the rejected token is still open")
				}
			}
		})
	}
}

func TestEveryRouteRetriesOnceWithANewToken(t *testing.T) {
	for _, status := range rejections {
		run(t, func(f *fixture) {
			retries := func(name string, picks func(call) bool, do func(*fixture) error) []call {
				f.ok(errOf(f.gate.Features(f.ctx)))
				f.reset()
				f.inject(picks, 1, answer(status, ""))
				f.ok(do(f))
				calls := f.history(picks)
				f.equal(name+": token requests", len(f.history(tokenRequests)), 1)
				f.equal(name+": a new token and connection", calls[0].token() != calls[1].token() && calls[0].conn != calls[1].conn, true)
				return calls
			}
			for name, read := range everyRead {
				retries(name, catalogCalls, read)
			}
			for _, w := range everyWrite {
				f.equal(w.name+": tries", len(retries(w.name, writes, w.run)), 2)
			}
			f.equal("doubts", f.doubts(), []ledger.State{})
		})
	}
}

func TestALateRejectionOnlyRetriesAndNoRequestIsCut(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(starting("GET /v1/lake/namespaces/ns/views/v"), 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			time.Sleep(10 * time.Second)
			w.WriteHeader(http.StatusUnauthorized)
		})
		f.inject(writes, 1, slowly)
		f.inject(starting("GET /v1/lake/namespaces/ns/tables/t"), 1, answer(http.StatusUnauthorized, ""))

		var wg sync.WaitGroup
		wg.Go(func() { f.equal("the late one", errOf(f.gate.LoadView(f.ctx, view)), nil) })
		wg.Go(func() {
			f.equal("the write in flight", commitTo(f.ctx, f.gate, change(table, icebergtest.AppendJSON(0, 1, 1))), nil)
		})
		synctest.Wait()
		f.must(f.load(f.ctx))
		wg.Wait()
		f.equal("token requests and writes", []int{len(f.history(tokenRequests)), len(f.history(writes))}, []int{1, 1})
		f.equal("doubts", f.doubts(), []ledger.State{})
	})
}

func TestOnlyTheStatusRejectsAToken(t *testing.T) {
	run(t, func(f *fixture) {
		for status, want := range map[int]errs.Kind{http.StatusForbidden: errs.Forbidden, http.StatusInternalServerError: errs.Unavailable} {
			f.inject(reads, 1, typed(status, "NotAuthorizedException", "Not authorized: token-1 has expired"))
			err := errOf(f.load(f.ctx))
			f.fails(want, err)
			f.mentions(err, credential.Mask+" has expired")
		}
		f.equal("token requests", len(f.history(tokenRequests)), 0)
	})
}

func TestASecondRejectionIsOurFailureAndNoDoubt(t *testing.T) {
	for _, status := range rejections {
		run(t, func(f *fixture) {
			for _, w := range everyWrite {
				f.reset()
				f.inject(writes, always, answer(status, ""))
				err := w.run(f)
				f.fails(errs.Unavailable, err)
				f.mentions(err, "catalog polaris", "rejected lakegate's token twice")
				f.equal(w.name+": tries", len(f.history(writes)), 2)
			}
			entries, err := f.ledger.Unsettled(f.ctx, "polaris")
			f.ok(err)
			f.equal("entries", len(entries)+len(f.doubts()), 0)
		})
	}
}

func TestARejectedStaticTokenIsReadAgain(t *testing.T) {
	run(t, func(f *fixture) {
		file := credentialtest.File(f.T, "old")
		token, err := credential.ParseSecret("${file:" + file + "}")
		f.ok(err)
		f.reopen(func(o *rest.Options) { o.OAuth2, o.Token = nil, token })
		f.ok(os.WriteFile(file, []byte("new\n"), 0o600))
		f.inject(bearing("old"), 1, answer(http.StatusUnauthorized, ""))
		f.must(f.load(f.ctx))
		f.equal("the token", f.history(reads)[0].token(), "new")
	})
}

func TestAUsersTokenIsThatUsersAlone(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(func(c call) bool { return c.token() == "expired" || c.token() == "" && !tokenRequests(c) }, always, answer(419, ""))
		f.must(f.load(asUser(f.ctx, "ann's")))
		f.must(f.load(f.ctx))
		for _, token := range []string{"expired", ""} {
			f.fails(errs.Unauthenticated, errOf(f.load(asUser(f.ctx, token))))
			f.fails(errs.Unauthenticated, commitTo(asUser(f.ctx, token), f.gate, change(table, icebergtest.AppendJSON(0, 1, 1))))
		}
		f.equal("token requests", len(f.history(tokenRequests)), 0)
		f.equal("the token for the configuration", f.history(configRequests)[0].token(), "token-1")

		f.reset()
		f.inject(writes, 1, after(hangUp))
		f.ok(commitTo(asUser(f.ctx, "ann's"), f.gate, change(table, setProperty("k", "v"))))
		var tokens []string
		for _, c := range f.history(catalogCalls) {
			tokens = append(tokens, c.token())
		}
		f.equal("the tokens to look, write and settle", tokens, []string{"ann's", "ann's", "token-1"})
		entries, err := f.ledger.Doubts(f.ctx)
		f.ok(err)
		f.equal("the ledger has the token", strings.Contains(fmt.Sprintf("%+v %s", entries, entries[0].Write), "ann's"), false)
	})
}

func TestSettlingShowsAUserNothingThatItMayNotRead(t *testing.T) {
	run(t, func(f *fixture) {
		appended := change(table, icebergtest.AppendJSON(0, 1, 1))
		f.ok(commitTo(f.ctx, f.direct, appended))
		f.inject(writes, 1, hangUp)
		f.inject(bearing("bob"), always, answer(http.StatusForbidden, ""))
		f.fails(errs.OutcomeUnknown, commitTo(asUser(f.ctx, "bob"), f.gate, appended))
	})
}

// Lakekeeper tells a caller that what it may not see does not exist.
func TestSettlingShowsAUserNothingThatIsHiddenFromIt(t *testing.T) {
	run(t, func(f *fixture) {
		bob := asUser(f.ctx, "bob")
		f.inject(writes, 3, hangUp)
		f.inject(bearing("bob"), always, typed(http.StatusNotFound, "NoSuchNamespaceException", ""))
		f.fails(errs.OutcomeUnknown, commitTo(bob, f.gate, change(table, updates(""))))
		f.fails(errs.OutcomeUnknown, errOf(f.gate.CreateTable(bob, table, icebergtest.Definition(2))))
		f.fails(errs.OutcomeUnknown, errOf(f.gate.CreateNamespace(bob, ns, nil)))
		f.fails(errs.NoSuchTable, f.gate.Drop(bob, catalog.Table, table))
	})
}

func TestOurOwnCallsSayThatTheyHaveNoCredential(t *testing.T) {
	run(t, func(f *fixture) {
		f.reopen(func(o *rest.Options) { o.OAuth2 = nil })
		f.inject(func(c call) bool { return catalogCalls(c) && c.token() == "" }, always, answer(http.StatusUnauthorized, ""))
		f.must(f.load(asUser(f.ctx, "ann")))
		err := errOf(f.gate.Holding(asUser(f.ctx, "ann"), table))
		f.fails(errs.Unavailable, err)
		f.mentions(err, "no credential", "set token or oauth2")
	})
}
