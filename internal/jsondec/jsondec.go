// Package jsondec decodes JSON that others wrote, and words its errors for
// them: by the path of the field, never by a Go type.
package jsondec

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
)

const maxDepth = 256

var options = json.WithUnmarshalers(json.UnmarshalFromFunc(decodeStrictly))

// Decode decodes data into the value that v points to, which keeps no
// reference to data.
//
// Unknown members are ignored, and a null member is an absent one. It refuses
// duplicate members, invalid UTF-8, trailing data, nesting past 256 levels,
// and null as the whole input, in an array or in a map[string]string.
//
// A struct field tagged `jsondec:"required"` must be present. A struct that
// has such a field may also be a [Finisher].
//
// The error starts with the path of the field at fault. Its kind is
// errs.Invalid, unless a method of the value returned another.
func Decode(data []byte, v any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errs.Invalid.Errorf("want JSON, got nothing")
	}
	if err := checkDepth(data); err != nil {
		return err
	}
	if err := json.Unmarshal(data, v, options); err != nil {
		return explain(err)
	}
	return nil
}

// checkDepth is a pass of its own, as package json's limit cannot be set.
func checkDepth(data []byte) error {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= maxDepth {
		return nil
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '}', ']':
			depth--
		case '{', '[':
			if depth++; depth > maxDepth {
				return errs.Invalid.Errorf("the JSON nests past the limit of %d levels at byte %d", maxDepth, i)
			}
		}
	}
	return nil
}

// A Finisher checks and normalises itself once its members are decoded.
type Finisher interface {
	Finish() error
}

// decodeStrictly sees every value before package json does, and leaves it
// those that need no stricter treatment.
func decodeStrictly(dec *jsontext.Decoder, v any) error {
	t := reflect.TypeOf(v).Elem()
	if dec.PeekKind() == 'n' {
		parent, _ := dec.StackIndex(dec.StackDepth())
		if parent != '{' && t.Kind() != reflect.Interface {
			return mismatch(describeType(t), 'n')
		}
		return errors.ErrUnsupported
	}
	if m, ok := v.(*map[string]string); ok {
		return decodeStrings(dec, m)
	}
	if t.Kind() == reflect.Struct {
		if l := layoutOf(t); l.required != 0 {
			return l.decode(dec, v)
		}
	}
	return errors.ErrUnsupported
}

func decodeStrings(dec *jsontext.Decoder, m *map[string]string) error {
	*m = map[string]string{}
	return Strings(dec, func(name, value jsontext.Value) {
		(*m)[unquote(name)] = unquote(value)
	})
}

// Strings reads an object whose members are all strings, and yields each one
// still quoted. The bytes are valid only during the call.
func Strings(dec *jsontext.Decoder, yield func(name, value jsontext.Value)) error {
	return members(dec, func(name jsontext.Value) error {
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if value.Kind() != '"' {
			return &json.SemanticError{JSONPointer: dec.StackPointer(), Err: mismatch("a string", value.Kind())}
		}
		yield(name, value)
		return nil
	})
}

// members reads an object. It calls read with each quoted name, and read must
// consume the value.
func members(dec *jsontext.Decoder, read func(name jsontext.Value) error) error {
	if kind := dec.PeekKind(); kind != '{' {
		if err := dec.SkipValue(); err != nil {
			return err
		}
		return mismatch("an object", kind)
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	name := make(jsontext.Value, 0, 32)
	for dec.PeekKind() != '}' {
		borrowed, err := dec.ReadValue()
		if err != nil {
			return err
		}
		name = append(name[:0], borrowed...)
		if err := read(name); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func unquote(s jsontext.Value) string { return string(unquoted(s)) }

// unquoted returns the text of a string that a decoder has validated.
func unquoted(s jsontext.Value) []byte {
	if bytes.IndexByte(s, '\\') < 0 {
		return s[1 : len(s)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, s)
	return text
}
