package commit_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

func (g *gateway) createAt(name, location string) (catalog.Loaded, error) {
	def := icebergtest.Definition(2)
	def.Location = location
	return g.CreateTable(g.t.Context(), id(name), def)
}

// folders returns each holding's locations, less the catalog's own.
func (g *gateway) folders() map[string][]string {
	holdings, err := g.Holdings(g.t.Context(), catalog.ToTables)
	must(g.t, err)
	found := map[string][]string{}
	for _, h := range holdings {
		for _, location := range h.Locations {
			found[h.ID.Name] = append(found[h.ID.Name], strings.TrimPrefix(location, "file://"+g.dir))
		}
	}
	return found
}

func TestHoldingsFollowTheSource(t *testing.T) {
	g := newGateway(t)
	must(t, g.Drop(t.Context(), catalog.Table, id("t")))
	_, err := g.createAt("t", "file://"+g.dir+"/t")
	must(t, err)
	broken, err := g.createAt("broken", "file://"+g.dir+"/b")
	must(t, err)
	must(t, os.WriteFile(strings.TrimPrefix(broken.MetadataLocation, "file://"), []byte("{"), 0o600))

	want := map[string][]string{"": {"/ns.db"}, "t": {"/t", "/t/metadata"}, "broken": {"/b"}}
	if diff := cmp.Diff(want, g.folders()); diff != "" {
		t.Error(diff)
	}
	must(t, g.rival().commit(setProperties(`"write.data.path": "file://`+g.dir+`/elsewhere"`)))
	want["t"] = []string{"/elsewhere", "/t", "/t/metadata"}
	if diff := cmp.Diff(want, g.folders()); diff != "" {
		t.Errorf("after another gateway's commit: %s", diff)
	}
}

func TestEveryNewLocationIsPlaced(t *testing.T) {
	g := newGateway(t)
	root := "file://" + g.dir
	first, err := g.LoadTable(t.Context(), id("t"), catalog.AllSnapshots)
	must(t, err)

	var asked []string
	opts := committest.Options(t, g.db, g.store, root)
	opts.Place = func(_ context.Context, p catalog.Placement) (func(), error) {
		for field := range p.Locations {
			if p.Unique {
				field = "unique " + field
			}
			asked = append(asked, field)
		}
		return nil, errs.Forbidden.Errorf("not there")
	}
	g.Catalog = commit.New(opts)

	ctx, elsewhere := t.Context(), catalog.Properties{"location": root + "/x"}
	for name, c := range map[string]struct {
		write func() error
		want  []string
	}{
		"a create":        {func() error { _, err := g.createAt("u", ""); return err }, []string{"unique location"}},
		"a chosen create": {func() error { _, err := g.createAt("u", root+"/x"); return err }, []string{"location"}},
		"a staged create": {func() error { _, err := g.StageTable(ctx, id("u"), icebergtest.Definition(1)); return err }, []string{"unique location"}},
		"a register": {
			func() error {
				_, err := g.Register(ctx, catalog.Table, id("u"), first.MetadataLocation, false)
				return err
			},
			[]string{"location", "metadata-location"},
		},
		"a move": {
			func() error {
				return g.commit(`{"requirements": [], "updates": [{"action": "set-location", "location": "` + root + `/x"}]}`)
			},
			[]string{"location"},
		},
		"a data path":       {func() error { return g.commit(setProperties(`"write.data.path": "` + root + `/x"`)) }, []string{"write.data.path"}},
		"a new namespace":   {func() error { _, err := g.CreateNamespace(ctx, []string{"n"}, elsewhere); return err }, []string{"property location"}},
		"a moved namespace": {func() error { _, err := g.UpdateNamespace(ctx, []string{"ns"}, elsewhere, nil); return err }, []string{"property location"}},
	} {
		asked = nil
		wantKind(t, c.write(), errs.Forbidden)
		if slices.Sort(asked); !slices.Equal(asked, c.want) {
			t.Errorf("%s placed %q, want %q", name, asked, c.want)
		}
	}
	if files := g.metadataFiles(); len(files) != 1 {
		t.Errorf("refused writes left files: %q", files)
	}
	must(t, g.commit(setProperties(`"other": "x"`)))
}
