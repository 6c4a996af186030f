package admin

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// troubled has one catalog for each way in which a walk can go wrong, and one that holds a table.
type troubled struct{ Browser }

func (troubled) Contents(ctx context.Context, name []string) ([]Entry, error) {
	entries := func(kind string, children ...string) (all []Entry) {
		for _, child := range children {
			path := names.Namespace(name).Child(child)
			all = append(all, Entry{Object: Object{Name: names.Format(path...)}, Kind: kind, Path: path})
		}
		return all
	}
	numbered := func(n int) (all []Entry) {
		for i := range n {
			all = append(all, entries(KindNamespace, fmt.Sprintf("n%05d", i))...)
		}
		return all
	}
	switch at := strings.Join(name, "."); {
	case at == "":
		return entries(KindCatalog, "failing", "hung", "sound", "vast"), nil
	case at == "hung":
		<-ctx.Done()
		return nil, ctx.Err()
	case at == "sound":
		return entries(KindNamespace, "dropped", "sales"), nil
	case at == "sound.dropped":
		return nil, errs.NotFound.Errorf("gone")
	case at == "sound.sales":
		return entries(KindTable, "orders"), nil
	case at == "failing":
		return numbered(2 * maxFailures), nil
	case name[0] == "failing":
		return nil, errs.Unavailable.Errorf("down")
	case at == "vast":
		return numbered(maxListings), nil
	}
	return nil, nil
}

func TestASearchSaysAllThatItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := (&search{browser: troubled{}, text: "order", limit: 5}).run(t.Context(), nil)
		want := Matches{
			Entries:  []Entry{{Object: Object{Name: "sound.sales.orders"}, Kind: KindTable, Path: []string{"sound", "sales", "orders"}}},
			CutShort: "only the first 10000 namespaces of vast were searched; the search of failing was given up after 10 failures",
		}
		for i := range maxFailures {
			want.Failures = append(want.Failures, Failure{fmt.Sprintf("failing.n%05d", i), "down"})
		}
		want.Failures = append(want.Failures, Failure{"hung", "the search ran out of its 10s at hung"})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("error %v, and -want +got:\n%s", err, diff)
		}
	})
}
