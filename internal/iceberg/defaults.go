package iceberg

import (
	"cmp"
	"encoding/hex"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// normalDefault checks a column's default value against its type. The value
// stays text, so no digit is lost.
func normalDefault(t Type, value jsontext.Value) (jsontext.Value, error) {
	if value == nil {
		return nil, nil
	}
	p, ok := t.(Primitive)
	if !ok {
		return nil, invalid("Invalid default value for %s: must be null", family(t))
	}
	if !isValueOf(p, value) {
		return nil, invalid("Cannot parse default as a %s value: %.64s", p, value)
	}
	if (p == "float" || p == "double") && !strings.ContainsAny(string(value), ".eE") {
		return append(value, ".0"...), nil // Java reads no whole number as a float
	}
	return value, nil
}

func isValueOf(p Primitive, value jsontext.Value) bool {
	var err error
	switch p {
	case "boolean":
		return value.Kind() == 't' || value.Kind() == 'f'
	case "int":
		_, err = strconv.ParseInt(string(value), 10, 32)
	case "long":
		_, err = strconv.ParseInt(string(value), 10, 64)
	case "float":
		_, err = strconv.ParseFloat(string(value), 32)
	case "double":
		_, err = strconv.ParseFloat(string(value), 64)
	default:
		return value.Kind() == '"' && isTextOf(p, *unmarshal[string](value))
	}
	return err == nil
}

var decimalValue = regexp.MustCompile(`^[+-]?(?:\d+\.?|\d*\.(\d+))(?:[eE]([+-]?\d{1,9}))?$`)

func isTextOf(p Primitive, text string) bool {
	switch family(p) {
	case "string":
		return true
	case "uuid":
		return isUUID(text)
	case "binary", "fixed":
		data, err := hex.DecodeString(text)
		return err == nil && (p == "binary" || string(p) == "fixed["+strconv.Itoa(len(data))+"]")
	case "decimal":
		m := decimalValue.FindStringSubmatch(text)
		return m != nil && strings.HasSuffix(string(p), " "+strconv.Itoa(len(m[1])-atoi(m[2]))+")")
	case "date":
		_, err := time.Parse(time.DateOnly, text)
		return err == nil
	case "time":
		return isTimestamp("1970-01-01T"+text, false)
	case "timestamp", "timestamp_ns":
		return isTimestamp(text, p == "timestamp_ns")
	case "timestamptz", "timestamptz_ns":
		local, utc := strings.CutSuffix(text, "+00:00")
		if !utc {
			local, utc = strings.CutSuffix(text, "Z")
		}
		return utc && isTimestamp(local, p == "timestamptz_ns")
	}
	return false
}

// timestampValue is stricter than time.Parse, which takes forms that Java does not.
var timestampValue = regexp.MustCompile(`^.{10}T\d\d:\d\d(:\d\d(\.\d{1,9})?)?$`)

func isTimestamp(text string, nanos bool) bool {
	m := timestampValue.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	if m[1] == "" {
		text += ":00"
	}
	t, err := time.Parse("2006-01-02T15:04:05", text)
	overflows := t.Before(time.Unix(0, math.MinInt64)) || t.After(time.Unix(0, math.MaxInt64))
	return err == nil && (!nanos || !overflows)
}

func isUUID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

// respelled returns fields whose defaults are alike if their values are. They are fit only to be compared.
func respelled(fields []Field) []Field {
	fields = slices.Clone(fields)
	for i := range fields {
		f := &fields[i]
		switch t := f.Type.(type) {
		case Primitive:
			f.initialDefault, f.writeDefault = oneSpelling(t, f.initialDefault), oneSpelling(t, f.writeDefault)
		case *Struct:
			f.Type = &Struct{Fields: respelled(t.Fields), unknown: t.unknown}
		case *List:
			list := *t
			list.Element = respelled(children(t))[0].Type
			f.Type = &list
		case *Map:
			m, parts := *t, respelled(children(t))
			m.Key, m.Value = parts[0].Type, parts[1].Type
			f.Type = &m
		}
	}
	return fields
}

// clock splits a valid time of day from its seconds, their fraction less trailing zeros, and its zone.
var clock = regexp.MustCompile(`(\d\d:\d\d)(?::(\d\d)(?:\.(\d*?)0*)?)?(?:Z|\+00:00)?"$`)

// oneSpelling expects a value that normalDefault has passed.
func oneSpelling(p Primitive, value jsontext.Value) jsontext.Value {
	text := string(value)
	switch kind := family(p); {
	case value == nil:
		return nil
	case kind == "uuid", kind == "binary", kind == "fixed":
		return jsontext.Value(strings.ToLower(text))
	case kind == "float", kind == "double":
		number, _ := strconv.ParseFloat(text, map[string]int{"float": 32, "double": 64}[kind])
		return strconv.AppendFloat(nil, number, 'g', -1, 64)
	case kind == "decimal": // its scale is the type's, so the digits tell it
		if m := decimalDigits.FindStringSubmatch(text); m != nil {
			return marshal(m[1] + strings.TrimLeft(m[2]+m[3], "0"))
		}
	case strings.HasPrefix(kind, "time"):
		if m := clock.FindStringSubmatch(text); m != nil {
			return jsontext.Value(strings.TrimSuffix(text, m[0]) + m[1] + ":" + cmp.Or(m[2], "00") + "." + m[3] + `"`)
		}
	}
	return value
}

var decimalDigits = regexp.MustCompile(`^"\+?(-?)(\d*)\.?(\d*)`)
