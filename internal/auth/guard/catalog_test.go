package guard

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/audit"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/catalogtest"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/native"
)

// granting returns the guard of the catalog lake, where anonymous has a level on each of the dotted names.
func granting(log *audit.Log, level auth.Level, on ...string) *Guard {
	var grants []auth.Grant
	for _, name := range on {
		grants = append(grants, auth.Grant{To: auth.Anonymous, Allow: level, On: strings.Split(name, ".")})
	}
	return New(auth.NewGrants(grants, func(_, part string) string { return part }), log).In("lake")
}

func TestConformance(t *testing.T) {
	db, dir := committest.State(t), t.TempDir()
	catalogtest.Run(t, catalogtest.Harness{Open: func(t *testing.T) catalog.Catalog {
		return Wrap(commit.New(committest.Options(t, db, native.New(db, "lake"), "file://"+dir)), granting(nil, auth.Write, "lake"))
	}})
}

// source has the same names in every listing. A call of what it does not implement panics.
type source struct {
	catalog.Catalog
	names      []string
	delegation catalog.Delegation
}

func (s *source) ListNamespaces(_ context.Context, _ names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return page.Cut(s.names), nil
}

func (s *source) List(_ context.Context, _ catalog.Kind, _ names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return page.Cut(s.names), nil
}

func (s *source) LoadTable(ctx context.Context, _ names.ID, _ catalog.Snapshots) (catalog.Loaded, error) {
	s.delegation = catalog.DelegationOf(ctx)
	return catalog.Loaded{}, nil
}

func TestNoMethodServesACallerWithoutAGrant(t *testing.T) {
	c := reflect.ValueOf(Wrap(&source{}, granting(nil, auth.Admin, "other")))
	for method := range reflect.TypeFor[catalog.Catalog]().Methods() {
		var args []reflect.Value
		for parameter := range method.Type.Ins() {
			switch parameter {
			case reflect.TypeFor[context.Context]():
				args = append(args, reflect.ValueOf(t.Context()))
			case reflect.TypeFor[[]catalog.TableCommit]():
				args = append(args, reflect.MakeSlice(parameter, 1, 1))
			default:
				args = append(args, reflect.Zero(parameter))
			}
		}
		results := c.MethodByName(method.Name).Call(args)
		if err, _ := reflect.TypeAssert[error](results[len(results)-1]); !errs.Is(err, errs.Forbidden) {
			t.Errorf("%s returned %v", method.Name, err)
		}
	}
}

func TestPagesAndTheirTokensHoldOnlyWhatTheCallerMayRead(t *testing.T) {
	all := []string{"a", "b", "c", "d", "e", "f", "g"}
	s, ns := &source{names: slices.Clone(all)}, names.Namespace{"ns"}
	// d is both a table and a namespace, and the grant is inside the namespace.
	c := Wrap(s, granting(nil, auth.Read, "lake.ns.b", "lake.ns.d.t", "lake.ns.f", "lake.ns.absent", "lake.other.a"))
	for want, list := range map[string]func(catalog.Page) (catalog.Listing, error){
		"b>b f>":     func(p catalog.Page) (catalog.Listing, error) { return c.List(t.Context(), catalog.Table, ns, p) },
		"b>b d>d f>": func(p catalog.Page) (catalog.Listing, error) { return c.ListNamespaces(t.Context(), ns, p) },
	} {
		var pages []string
		for page, more := (catalog.Page{Size: 1}), true; more; more = page.After != "" {
			listing, err := list(page)
			if err != nil {
				t.Fatal(err)
			}
			pages, page.After = append(pages, strings.Join(listing.Names, ",")+">"+listing.Next), listing.Next
		}
		if got := strings.Join(pages, " "); got != want {
			t.Errorf("the pages are %s, want %s", got, want)
		}
	}
	if !slices.Equal(s.names, all) {
		t.Errorf("the source's names became %q", s.names)
	}
	if _, err := c.LoadTable(t.Context(), names.ID{Namespace: ns, Name: "d"}, catalog.AllSnapshots); !errs.Is(err, errs.Forbidden) {
		t.Errorf("loading the table ns.d returned %v", err)
	}
}

func TestOnlyAWriterIsDelegatedWrites(t *testing.T) {
	for _, test := range []struct {
		level      auth.Level
		asks, gets catalog.Delegation
	}{
		{auth.Read, catalog.NoDelegation, catalog.NoDelegation},
		{auth.Read, catalog.WriteFiles, catalog.ReadFiles},
		{auth.Write, catalog.WriteFiles, catalog.WriteFiles},
	} {
		s, id := &source{}, names.ID{Namespace: names.Namespace{"ns"}, Name: "t"}
		_, err := Wrap(s, granting(nil, test.level, "lake.ns.t")).LoadTable(catalog.WithDelegation(t.Context(), test.asks), id, catalog.AllSnapshots)
		if err != nil || s.delegation != test.gets {
			t.Errorf("%+v: got %d, %v", test, s.delegation, err)
		}
	}
}

func TestADenialAndAPanicLeaveOneLineEach(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	log, err := audit.Open(path, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	g := granting(log, auth.Write, "lake.ns")

	g.Record(t.Context(), "drop-namespace", g.Require(t.Context(), "drop-namespace", auth.Write, "hr"), []string{"hr"})
	defer func() {
		p := recover()
		text, err := os.ReadFile(path)
		lines := slices.Collect(strings.Lines(string(text)))
		if p == nil || err != nil || len(lines) != 2 || !strings.Contains(lines[0], `"denied"`) || !strings.Contains(lines[1], `"in_doubt"`) {
			t.Errorf("after the panic %v, the log has %s, %v", p, text, err)
		}
	}()
	_ = Wrap(&source{}, g).DropNamespace(t.Context(), names.Namespace{"ns"})
}
