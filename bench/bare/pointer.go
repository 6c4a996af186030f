package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
)

// afterPointerRead makes a table in dir, and calls next after a read of its pointer that concurrent requests share.
func afterPointerRead(dir string, next http.Handler) (http.Handler, error) {
	ctx, id := context.Background(), names.ID{Namespace: names.Namespace{"bench"}, Name: "t"}
	db, err := state.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	source := native.New(db, "lake")
	session := source.Begin(commit.Lease{BeforeSend: func(context.Context) error { return nil }})
	defer session.End(ctx)
	for _, w := range []commit.Write{
		{ID: commit.NewWriteID(), Action: commit.CreateNamespace, Namespace: id.Namespace},
		{ID: commit.NewWriteID(), Action: commit.SwapPointers, Swaps: []commit.Swap{{ID: id, Kind: catalog.Table, Next: dir}}},
	} {
		if outcome := session.Send(ctx, w); outcome != (commit.Applied{}) {
			return nil, fmt.Errorf("%s: %v", w.Action, outcome)
		}
	}

	var reads cache.Shared[commit.Pointer]
	read := func(ctx context.Context) (commit.Pointer, error) { return source.Load(ctx, id) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pointer, err := reads.Do(r.Context(), id.Name, read); err != nil || !pointer.Exists() {
			http.Error(w, fmt.Sprint("no pointer: ", err), http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	}), nil
}
