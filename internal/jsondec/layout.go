package jsondec

import (
	"math/bits"
	"reflect"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A layout decodes a struct of up to 64 tagged fields. It exists because
// package json cannot tell an absent member from a zero one.
type layout struct {
	fields   []field
	byName   map[string]int
	required uint64 // a bit for each of fields
	unknown  []int  // the index of the jsontext.Value tagged ",embed", if any
}

type field struct {
	name  string
	index []int
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{byName: map[string]int{}}
	for _, f := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case option == "embed" && f.Type == reflect.TypeFor[jsontext.Value]():
			l.unknown = f.Index
		case name != "" && name != "-":
			if f.Tag.Get("jsondec") == "required" {
				l.required |= 1 << len(l.fields)
			}
			l.byName[name] = len(l.fields)
			l.fields = append(l.fields, field{name, f.Index})
		}
	}
	layouts.Store(t, l)
	return l
}

func (l *layout) decode(dec *jsontext.Decoder, v any) error {
	target := reflect.ValueOf(v).Elem()
	missing := l.required
	var unknown jsontext.Value
	err := members(dec, func(name jsontext.Value) error {
		i, known := l.byName[string(unquoted(name))]
		switch {
		case known && dec.PeekKind() != 'n':
			missing &^= 1 << i
			return json.UnmarshalDecode(dec, target.FieldByIndex(l.fields[i].index).Addr().Interface())
		case known || l.unknown == nil:
			return dec.SkipValue()
		}
		value, err := dec.ReadValue()
		unknown = append(append(append(append(unknown, ','), name...), ':'), value...)
		return err
	})
	if err != nil {
		return err
	}
	if missing != 0 {
		return Missing(l.fields[bits.TrailingZeros64(missing)].name)
	}
	if unknown != nil {
		unknown[0] = '{'
		target.FieldByIndex(l.unknown).SetBytes(append(unknown, '}'))
	}
	if f, ok := v.(Finisher); ok {
		return f.Finish()
	}
	return nil
}
