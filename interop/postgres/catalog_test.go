//go:build interop

package postgres

import (
	"crypto/rand"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/catalogtest"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/interop/rig"
)

// gateways returns a function that opens one more replica, with its own pools and cache.
func gateways(t *testing.T, d database) func(*testing.T) catalog.Catalog {
	location := "file://" + t.TempDir()
	return func(t *testing.T) catalog.Catalog {
		db := d.open(t)
		return commit.New(committest.Options(t, db, native.New(db, "lake"), location))
	}
}

func TestCatalog(t *testing.T) {
	onFreshDatabases(t, map[string]func(*testing.T, database){
		"conformance": func(t *testing.T, d database) {
			catalogtest.Run(t, catalogtest.Harness{Open: gateways(t, d)})
		},
		"listings are in byte order": listingsAreInByteOrder,
		"the longest path is unique": theLongestPathIsUnique,
	})
}

func listingsAreInByteOrder(t *testing.T, d database) {
	ctx, db := t.Context(), d.open(t)
	if !value[bool](t, db.Read(), "SELECT 'a' < 'B'") {
		t.Fatal("the server's locale sorts by bytes")
	}
	lake, want := gateways(t, d)(t), []string{"B", "Z", "_", "a", "a b", "ab", "z", "é"}
	for _, name := range want {
		_, err := lake.CreateNamespace(ctx, names.Namespace{name}, nil)
		must(t, err)
	}
	var got []string
	for page := (catalog.Page{Size: 3}); ; {
		listing, err := lake.ListNamespaces(ctx, nil, page)
		must(t, err)
		got = append(got, listing.Names...)
		if page.After = listing.Next; page.After == "" {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Random levels do not compress, so their path is far more than a B-tree's row can hold.
func theLongestPathIsUnique(t *testing.T, d database) {
	ns := make(names.Namespace, 16)
	for i := range ns {
		for len(ns[i]) < 255 {
			ns[i] += rand.Text()
		}
		ns[i] = ns[i][:255]
	}
	open := gateways(t, d)
	results := make([]error, 4)
	var creators sync.WaitGroup
	for i := range results {
		lake := open(t)
		creators.Go(func() { _, results[i] = lake.CreateNamespace(t.Context(), ns, nil) })
	}
	creators.Wait()
	if rest := slices.DeleteFunc(results, func(err error) bool { return errs.Is(err, errs.AlreadyExists) }); len(rest) != 1 || rest[0] != nil {
		t.Errorf("those who did not find it taken got %v, want one success", rest)
	}
	if n := value[int](t, d.open(t).Read(), "SELECT count(*) FROM namespaces"); n != len(ns) {
		t.Errorf("%d namespaces, want %d", n, len(ns))
	}
	_, err := open(t).LoadNamespace(t.Context(), ns)
	must(t, err)
}

func TestTwoProcessesCannotShareSQLite(t *testing.T) {
	first := rig.Lakegate(t, "")
	output, err := exec.CommandContext(t.Context(), rig.Binary(t), "serve", "--data", first.Dir, "--listen", "127.0.0.1:0").CombinedOutput()
	if text := string(output); err == nil || !strings.Contains(text, "data folder "+first.Dir) || !strings.Contains(text, "PostgreSQL") {
		t.Errorf("the second process ended with %v, and said: %s", err, text)
	}
	first.Kill()
	first.Start() // it fails the test unless the kill freed the folder
}
