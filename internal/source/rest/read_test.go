package rest_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

func TestNoFailureReadsAsAnAbsence(t *testing.T) {
	run(t, func(f *fixture) {
		for failure, act := range map[string]action{
			"a proxy's 404":       answer(http.StatusNotFound, "<html>"),
			"an unknown route":    typed(http.StatusNotFound, "NotFoundException", "no such route"),
			"a lost warehouse":    typed(http.StatusNotFound, "NoSuchWarehouseException", "gone"),
			"a mislabelled 500":   typed(http.StatusInternalServerError, "NoSuchTableException", "the database is down"),
			"a lost reply":        hangUp,
			"a page for a login":  answer(http.StatusOK, "<html>"),
			"an empty object":     answer(http.StatusOK, "{}"),
			"half a body":         answer(http.StatusOK, `{"identifiers": [`),
			"an uncalled-for 304": answer(http.StatusNotModified, ""),
			"too long a body":     answer(http.StatusOK, `{"identifiers": [], "namespaces": []}`+strings.Repeat(" ", 1<<20)),
			"silence":             func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() },
			"a redirect": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
			},
		} {
			f.reset()
			f.inject(starting("HEAD "), always, answer(http.StatusNotFound, ""))
			f.inject(catalogCalls, always, act)
			for name, read := range everyRead {
				if err := read(f); !errs.Is(err, errs.Unavailable) {
					f.Errorf("%s, after %s: got %v (%s)", name, failure, err, errs.KindOf(err))
				}
			}
			f.equal("redirects followed", len(f.history(func(c call) bool { return strings.Contains(c.line, "/moved") })), 0)
		}
	})
}

func TestAReadOutlivesAnIdleConnection(t *testing.T) {
	run(t, func(f *fixture) {
		f.must(f.load(f.ctx))
		f.inject(reads, 1, hangUp)
		f.must(f.load(f.ctx))
	})
}

func TestAListingIsWholeOrAnError(t *testing.T) {
	page := func(next string, tables ...string) action {
		for i, name := range tables {
			tables[i] = `{"namespace": ["ns"], "name": "` + name + `"}`
		}
		return answer(http.StatusOK, `{"identifiers": [`+strings.Join(tables, ",")+`], "next-page-token": "`+next+`"}`)
	}
	run(t, func(f *fixture) {
		for name, c := range map[string]struct {
			last action
			want []string // nil for an error
		}{
			"every page":          {page("", "a"), []string{"a", "b", "c"}},
			"a repeated token":    {page("1", "d"), nil},
			"a repeated page":     {page("", "b", "c"), nil},
			"a failure":           {answer(http.StatusBadGateway, ""), nil},
			"an absence part way": {typed(http.StatusNotFound, "NoSuchNamespaceException", "bad token"), nil},
			"a stranger":          {answer(http.StatusOK, `{"identifiers": [{"namespace": ["other"], "name": "d"}]}`), nil},
		} {
			f.reset()
			const path = "GET /v1/lake/namespaces/ns/tables"
			f.inject(starting(path+"?pageToken=2"), 1, c.last)
			f.inject(starting(path+"?pageToken=1"), 1, page("2"))
			f.inject(starting(path), 1, page("1", "c", "b"))
			listing, err := f.gate.List(f.ctx, catalog.Table, ns, catalog.Page{})
			f.equal(name, listing.Names, c.want)
			f.equal(name+" is a failure", errs.Is(err, errs.Unavailable), c.want == nil)
		}
	})
}

func conditional(c call) bool { return c.header.Get("If-None-Match") != "" }

func TestALoadAlwaysAsksAndRevalidates(t *testing.T) {
	run(t, func(f *fixture) {
		first := f.must(f.load(f.ctx))
		if again := f.must(f.load(f.ctx)); &again.Metadata[0] != &first.Metadata[0] {
			f.Error("an unchanged table was fetched again")
		}
		f.ok(commitTo(f.ctx, f.direct, change(table, setProperty("k", "around"))))
		changed := f.must(f.load(f.ctx))
		f.equal("a write around the gateway shows", strings.Contains(string(changed.Metadata), "around") && changed.ETag != first.ETag, true)
		f.equal("conditional loads", len(f.history(conditional)), 2)

		f.ok(f.direct.Drop(f.ctx, catalog.Table, table))
		f.fails(errs.NoSuchTable, errOf(f.load(f.ctx)))
	})
}

func TestALoadThatAWriteOvertookIsNotKept(t *testing.T) {
	run(t, func(f *fixture) {
		released := make(chan struct{})
		f.inject(reads, 1, func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			old := httptest.NewRecorder()
			serve.ServeHTTP(old, r)
			<-released
			w.Header().Set("Etag", old.Header().Get("Etag"))
			answer(old.Code, old.Body.String())(w, r, serve)
		})
		overtaken := make(chan error)
		go func() { overtaken <- errOf(f.load(f.ctx)) }()
		synctest.Wait()
		f.ok(f.gate.Drop(f.ctx, catalog.Table, table))
		f.must(f.gate.CreateTable(f.ctx, table, icebergtest.Definition(2)))
		close(released)
		f.ok(<-overtaken)

		f.must(f.load(f.ctx))
		f.equal("loads under the dropped table's ETag", len(f.history(conditional)), 0)
	})
}

func TestClientsGetAnETagThoughTheUpstreamHasNone(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(reads, 2, editing())
		first, second := f.must(f.load(f.ctx)), f.must(f.load(f.ctx))
		f.equal("a steady ETag", first.ETag != "" && first.ETag == second.ETag, true)
		f.equal("conditional loads", len(f.history(conditional)), 0)
	})
}

func slowly(w http.ResponseWriter, r *http.Request, serve http.Handler) {
	time.Sleep(time.Second)
	serve.ServeHTTP(w, r)
}

func TestOnlyLoadsForNobodyInParticularAreShared(t *testing.T) {
	run(t, func(f *fixture) {
		const readers = 20
		f.must(f.load(f.ctx))
		for name, c := range map[string]struct {
			ctx                context.Context
			loads, revalidated int
		}{
			"shared":    {f.ctx, 2, 2},
			"a user's":  {asUser(f.ctx, "ann"), readers, 0},
			"delegated": {catalog.WithDelegation(f.ctx, catalog.WriteFiles), readers, 0},
		} {
			f.reset()
			f.inject(reads, always, slowly)
			var wg sync.WaitGroup
			for range readers {
				wg.Go(func() { f.equal(name, errOf(f.load(c.ctx)), nil) })
				synctest.Wait()
			}
			wg.Wait()
			f.equal(name, []int{len(f.history(reads)), len(f.history(conditional))}, []int{c.loads, c.revalidated})
		}
	})
}

func TestOnlyStorageSettingsPassAndOnlyToWhoMayHaveThem(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(catalogCalls, always, editing(`"config":{}`, `"config": {"s3.endpoint": "e", "token": "t", "header.Authorization": "t",
			"s3.signer.uri": "u", "s3.remote-signing-enabled": "true"}, "storage-credentials": [{"prefix": "p", "config": {"s3.secret-access-key": "k"}}]`))
		vended := &catalog.Access{
			Config:      map[string]string{"s3.endpoint": "e"},
			Credentials: []catalog.StorageCredential{{Prefix: "p", Config: map[string]string{"s3.secret-access-key": "k"}}},
		}
		writing, reading := catalog.WithDelegation(f.ctx, catalog.WriteFiles), catalog.WithDelegation(f.ctx, catalog.ReadFiles)
		f.equal("a writer's", f.must(f.load(writing)).Access, vended)
		f.equal("a creator's", f.must(f.gate.CreateTable(writing, id("u"), icebergtest.Definition(1))).Access, vended)
		f.equal("a stager's", f.must(f.gate.StageTable(writing, id("w"), icebergtest.Definition(1))).Access, vended)
		f.equal("a reader's, on its own token", f.must(f.load(asUser(reading, "ann"))).Access, vended)
		f.equal("a reader has none", f.must(f.load(reading)).Access == nil, true)
		f.equal("nor has one who did not ask", f.must(f.load(f.ctx)).Access == nil, true)
		f.equal("requests for credentials", len(f.history(func(c call) bool { return c.header.Get("X-Iceberg-Access-Delegation") != "" })), 4)

		f.reset()
		f.inject(reads, 1, editing(`"config":{}`, `"config": {"gcs.oauth2.token": "k"}`))
		old := f.must(f.load(writing)).Access.Credentials
		f.equal("an older upstream's, for the table", len(old) == 1 && strings.HasPrefix(old[0].Prefix, f.location) && old[0].Config["gcs.oauth2.token"] == "k", true)
	})
}

func TestAnAbsenceHasOurOwnWords(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(writes, 1, typed(http.StatusNotFound, "NoSuchNamespaceException", "Cannot create it in catalog prod"))
		f.equal("a create", errOf(f.gate.CreateTable(f.ctx, id("u"), icebergtest.Definition(1))).Error(), catalog.ErrNoNamespace(ns).Error())
		f.inject(writes, 1, typed(http.StatusNotFound, "NoSuchIcebergTableException", "Not an Iceberg table"))
		f.equal("a commit", commitTo(f.ctx, f.gate, firstAppend).Error(), catalog.Table.ErrMissing(table).Error())
	})
}
