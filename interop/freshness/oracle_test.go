//go:build interop

package freshness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// truth is the source's answers while nothing that they depend on changes. It asks each question once.
type truth struct {
	source  client
	answers sync.Map
}

func (t *truth) call(ctx context.Context, method string, args ...wire.Value) (wire.Value, error) {
	ask := sync.OnceValues(func() (wire.Value, error) { return t.source.call(ctx, method, args...) })
	first, _ := t.answers.LoadOrStore(string(wire.Args(args...).Append([]byte(method))), ask)
	return first.(func() (wire.Value, error))()
}

// object is call for a struct, which is nil if it is missing.
func (t *truth) object(ctx context.Context, method string, args ...wire.Value) (wire.Struct, error) {
	v, err := t.call(ctx, method, args...)
	if hive.Threw(err, hive.NoSuchObject) {
		return nil, nil
	}
	s, _ := v.(wire.Struct)
	return s, err
}

func isDatabase(name string) bool { return name == "default" || slices.Contains(databases, name) }

// view is how a catalog shows the source's answer to one call. It knows a name by its text, wherever that stands.
type view struct {
	rule
	database                      string // the source's, of the tables in the answer
	databasePattern, tablePattern string // which the local names must match
}

// show returns false for a value that is about a hidden object.
func (w view) show(v wire.Value) (_ wire.Value, visible bool) {
	switch v := v.(type) {
	case wire.String:
		return w.showName(v)
	case wire.Struct:
		for _, f := range v {
			if name, _ := f.Value.(wire.String); isDatabase(strings.ToLower(string(name))) {
				w.database = strings.ToLower(string(name))
			}
		}
		shown := slices.Clone(v)
		for i, f := range v {
			if shown[i].Value, visible = w.show(f.Value); !visible {
				return nil, false
			}
		}
		return shown, true
	case wire.List:
		shown := wire.List{Elem: v.Elem}
		for _, item := range v.Items {
			if item, visible := w.show(item); visible {
				shown.Items = append(shown.Items, item)
			}
		}
		return shown, true
	default:
		return v, true
	}
}

func (w view) showName(text wire.String) (wire.Value, bool) {
	var local, pattern string
	switch name := strings.ToLower(string(text)); {
	case isDatabase(name):
		local, pattern = w.localDatabase(name), w.databasePattern
	case slices.Contains(tables, name):
		local, pattern = w.localTable(w.database, name), w.tablePattern
	default:
		return text, true
	}
	return str(local), local != "" && (pattern == "" || matchesAny(local, pattern))
}

const failure = "fails with "

// describe writes the outcome of a call so that equal ones have equal text. An exception is known by its type.
func describe(v wire.Value, err error) (string, error) {
	if thrown, ok := errors.AsType[*hive.Exception](err); ok && thrown.Type == hive.NoSuchObject {
		return "no such object", nil
	} else if ok {
		return fmt.Sprint(failure, thrown.Type), nil
	}
	if fault, ok := errors.AsType[*hive.Fault](err); ok {
		return fmt.Sprint(failure, "fault ", fault.Type), nil
	}
	return render(v, 0), err
}

// render sorts maps, and the lists at the top of an answer, whose order a server does not promise.
// It lowers names, which a server may echo as they were asked for.
func render(v wire.Value, depth int) string {
	var parts []string
	switch v := v.(type) {
	case wire.Struct:
		for _, f := range v {
			parts = append(parts, fmt.Sprintf("%d:%s", f.ID, render(f.Value, depth+1)))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case wire.List:
		for _, item := range v.Items {
			parts = append(parts, render(item, depth+2))
		}
		if depth <= 1 {
			slices.Sort(parts)
		}
		return "[" + strings.Join(parts, " ") + "]"
	case wire.Map:
		for _, e := range v.Entries {
			parts = append(parts, render(e.Key, depth+2)+"="+render(e.Value, depth+2))
		}
		slices.Sort(parts)
		return "(" + strings.Join(parts, " ") + ")"
	case wire.String:
		if name := strings.ToLower(string(v)); isDatabase(name) || slices.Contains(tables, name) || name == "dw" || name == "purchases" {
			return name
		}
	}
	return fmt.Sprint(v)
}
