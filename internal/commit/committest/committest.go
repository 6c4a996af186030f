// Package committest supplies the parts of a [commit.Catalog] to tests.
package committest

import (
	"cmp"
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/state"
)

// State returns a new SQLite database that is closed with the test.
func State(t testing.TB) *state.DB {
	t.Helper()
	db, err := state.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Ledger returns a process's view of db, with the default timings. The test ticks it, if it needs to.
func Ledger(t testing.TB, db ledger.DB) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Start(t.Context(), db, ledger.Options{
		Lease: 5 * time.Second, KeyLifetime: 30 * time.Minute, KeepSettled: 7 * 24 * time.Hour, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// Options describes a gateway of the catalog "lake", with its own lease and cache, on local files.
func Options(t testing.TB, db ledger.DB, store commit.Store, location string) commit.Options {
	t.Helper()
	return commit.Options{
		Name:            "lake",
		Location:        location,
		Store:           store,
		Files:           drivertest.LocalClient(t),
		Cache:           cache.New(512 << 20).NewRoot(),
		Ledger:          Ledger(t, db),
		SettleTimeout:   30 * time.Second,
		MaxMetadataSize: 512 << 20,
		Log:             slog.New(slog.DiscardHandler),
	}
}

// Send sends one write straight to a store.
func Send(t testing.TB, store commit.Store, w commit.Write) commit.Outcome {
	session := store.Begin(commit.Lease{Holder: "test", BeforeSend: func(context.Context) error { return nil }})
	defer session.End(t.Context())
	w.ID = cmp.Or(w.ID, commit.NewWriteID())
	return session.Send(t.Context(), w)
}
