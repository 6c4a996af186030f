package readonly_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/readonly"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/native"
)

func TestAllButTheReadsAreRefused(t *testing.T) {
	reads := []string{"Features", "ListNamespaces", "LoadNamespace", "List", "Exists", "LoadVersion", "LoadTable", "LoadView"}
	c := reflect.ValueOf(readonly.Wrap(nil, "hive")) // a call that got through would panic
	for method := range reflect.TypeFor[catalog.Catalog]().Methods() {
		if slices.Contains(reads, method.Name) {
			continue
		}
		var args []reflect.Value
		for in := range method.Type.Ins() {
			args = append(args, reflect.Zero(in))
		}
		results := c.MethodByName(method.Name).Call(args)
		err, _ := reflect.TypeAssert[error](results[len(results)-1])
		if !errs.Is(err, errs.Forbidden) || !strings.Contains(err.Error(), "catalogs.hive.read_only") {
			t.Errorf("%s: got %v", method.Name, err)
		}
	}
}

func TestReadsSeeWhatOthersWrite(t *testing.T) {
	ctx, db := t.Context(), committest.State(t)
	source := commit.New(committest.Options(t, db, native.New(db, "lake"), "file://"+t.TempDir()))
	c, id := readonly.Wrap(source, "lake"), names.ID{Namespace: names.Namespace{"ns"}, Name: "t"}
	if _, err := source.CreateNamespace(ctx, id.Namespace, nil); err != nil {
		t.Fatal(err)
	}
	created, err := source.CreateTable(ctx, id, icebergtest.Definition(1))
	if err != nil {
		t.Fatal(err)
	}
	if loaded, err := c.LoadTable(ctx, id, catalog.AllSnapshots); err != nil || loaded.ETag != created.ETag {
		t.Errorf("loaded %s, %v; want %s", loaded.ETag, err, created.ETag)
	}
}
