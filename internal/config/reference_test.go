package config

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// schema returns the default of every key under a value, by its path as the reference writes it.
func schema(path string, v reflect.Value) map[string]reflect.Value {
	inner := func(path string) map[string]reflect.Value { return schema(path, fresh(v.Type().Elem())) }
	switch {
	case v.Kind() == reflect.Pointer:
		return inner(path)
	case isScalar(v):
	case v.Kind() == reflect.Map:
		return inner(path + ".NAME")
	case v.Kind() == reflect.Slice && !isScalar(fresh(v.Type().Elem())):
		return inner(path + "[]")
	case v.Kind() == reflect.Struct:
		keys := map[string]reflect.Value{}
		for key, field := range valuesOf(v.Addr().Interface()) {
			maps.Copy(keys, schema(strings.TrimPrefix(path+"."+key, "."), field))
		}
		return keys
	}
	return map[string]reflect.Value{path: v}
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

func codeIn(text string) (spans []string) {
	for _, m := range codeSpan.FindAllStringSubmatch(text, -1) {
		spans = append(spans, m[1])
	}
	return spans
}

// reference returns the cell under Default of every key in the manual's tables.
func reference(t *testing.T) map[string]string {
	t.Helper()
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	defaults, sections := map[string]string{}, []string{""}
	for line := range strings.Lines(string(page)) {
		cells := strings.Split(line, " | ")
		switch {
		case cells[0] == "| Key":
			sections = []string{""}
		case strings.HasPrefix(line, "| Key under"):
			sections = codeIn(cells[0])
		case strings.HasPrefix(line, "| `"):
			for _, section := range sections {
				for _, key := range codeIn(cells[0]) {
					defaults[strings.TrimPrefix(section+"."+key, ".")] = cells[1]
				}
			}
		}
	}
	return defaults
}

func TestTheReferenceHasEveryKeyWithItsDefault(t *testing.T) {
	keys, documented := schema("", fresh(reflect.TypeFor[Config]())), reference(t)
	for key := range documented {
		if _, ok := keys[key]; !ok {
			t.Errorf("the reference has %s, which is no key", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		want := keys[key]
		cell, ok := documented[key]
		if !ok {
			t.Errorf("the reference lacks %s", key)
			continue
		}
		// A default that is told in words is worked out later, from other keys.
		got, r := reflect.New(want.Type()), newReport("the reference")
		if codeSpan.FindString(cell) == cell {
			decode(r, []byte(strings.Trim(cell, "`")), got.Interface())
		}
		if err := r.err(); err != nil || !reflect.DeepEqual(got.Elem().Interface(), want.Interface()) {
			t.Errorf("the reference gives %s the default %s, but it is %v (%v)", key, cell, want, err)
		}
	}
}
