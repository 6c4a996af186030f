package wire_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// TestMain gives the property tests a fixed seed, which -rapid.seed overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// header starts a call of "m" with sequence number 7.
const header = "\x80\x01\x00\x01" + "\x00\x00\x00\x01m" + "\x00\x00\x00\x07"

// sample has a field of every type, spelled out from the protocol's specification.
const sample = header +
	"\x02\x00\x01\x01" +
	"\x03\x00\x02\xff" +
	"\x04\x00\x03\x3f\xf8\x00\x00\x00\x00\x00\x00" +
	"\x06\x00\x04\x01\x02" +
	"\x08\x00\x05\xff\xff\xff\xfe" +
	"\x0a\x00\x06\x00\x20\x00\x00\x00\x00\x00\x01" +
	"\x0b\x00\x07\x00\x00\x00\x02\xff\x00" +
	"\x0c\xff\xff\x00" +
	"\x0d\x00\x09\x0b\x02\x00\x00\x00\x01\x00\x00\x00\x01k\x00" +
	"\x0e\x00\x0a\x03\x00\x00\x00\x02\x02\x01" +
	"\x0f\x00\x0b\x0c\x00\x00\x00\x00" +
	"\x10\x00\x0c0123456789abcdef" +
	"\x00"

func read(raw string, transport wire.Transport, limit int64) (wire.Message, error) {
	return wire.NewReader(strings.NewReader(raw), transport, limit).Read()
}

func TestEveryTypeMatchesTheSpecification(t *testing.T) {
	want := wire.Message{Name: "m", Kind: wire.Call, Seq: 7, Body: wire.Struct{
		{1, wire.Bool(true)},
		{2, wire.I8(-1)},
		{3, wire.Double(1.5)},
		{4, wire.I16(258)},
		{5, wire.I32(-2)},
		{6, wire.I64(1<<53 + 1)},
		{7, wire.String("\xff\x00")},
		{-1, wire.Struct{}},
		{9, wire.Map{Key: wire.TypeString, Elem: wire.TypeBool, Entries: []wire.Entry{{wire.String("k"), wire.Bool(false)}}}},
		{10, wire.Set{Elem: wire.TypeI8, Items: []wire.Value{wire.I8(2), wire.I8(1)}}},
		{11, wire.List{Elem: wire.TypeStruct}},
		{12, wire.UUID([]byte("0123456789abcdef"))},
	}}
	got, err := read(sample, wire.Plain, int64(len(sample)))
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("Read: %v\n%s", err, diff)
	}
	if got := string(want.Append(nil, wire.Plain)); got != sample {
		t.Errorf("Append = %q, want %q", got, sample)
	}
}

func nested(levels int) string {
	return header + strings.Repeat("\x0c\x00\x01", levels-1) + strings.Repeat("\x00", levels)
}

func TestBadMessagesAreRefused(t *testing.T) {
	if _, err := read(nested(wire.MaxDepth), wire.Plain, 4096); err != nil {
		t.Errorf("nesting at the limit: %v", err)
	}
	for _, tc := range []struct {
		name, raw string
		transport wire.Transport
		kind      errs.Kind
		text      string
	}{
		{"nested structs", nested(wire.MaxDepth + 1), wire.Plain, errs.TooLarge, "256 levels"},
		{"nested lists", header + "\x0f\x00\x01" + strings.Repeat("\x0f\x00\x00\x00\x01", 300), wire.Plain, errs.TooLarge, "256 levels"},
		{"long string", header + "\x0b\x00\x01\x00\x00\x10\x00", wire.Plain, errs.TooLarge, "4096 bytes"},
		{"long list", header + "\x0f\x00\x01\x0c\x7f\xff\xff\xff", wire.Plain, errs.TooLarge, "4096 bytes"},
		{"many small fields", header + strings.Repeat("\x02\x00\x01\x01", 1024), wire.Plain, errs.TooLarge, "4096 bytes"},
		{"long frame", "\x00\x00\x10\x01", wire.Framed, errs.TooLarge, "4096 bytes"},
		{"negative length", header + "\x0b\x00\x01\xff\xff\xff\xff", wire.Plain, errs.Invalid, "negative length"},
		{"unknown type", header + "\x01\x00\x01", wire.Plain, errs.Invalid, "unknown type 1"},
		{"items of no type", header + "\x0f\x00\x01\x00\x00\x00\x00\x01", wire.Plain, errs.Invalid, "unknown type 0"},
		{"bool", header + "\x02\x00\x01\x02", wire.Plain, errs.Invalid, "not a bool"},
		{"compact protocol", "\x82\x21\x00\x01m\x00", wire.Plain, errs.Invalid, "binary protocol"},
		{"kind", "\x80\x01\x00\x05\x00\x00\x00\x00", wire.Plain, errs.Invalid, "kind of message 5"},
		{"short frame", "\x00\x00\x00\x0d" + header + "\x00", wire.Framed, errs.Invalid, "past its frame"},
		{"roomy frame", "\x00\x00\x00\x0f" + header + "\x00\x00", wire.Framed, errs.Invalid, "1 bytes to spare"},
	} {
		if _, err := read(tc.raw, tc.transport, 4096); !errs.Is(err, tc.kind) || !strings.Contains(err.Error(), tc.text) {
			t.Errorf("%s: got %v, want %v with %q", tc.name, err, tc.kind, tc.text)
		}
	}
}

func TestCutMessageIsNotACleanEnd(t *testing.T) {
	for n := 1; n < len(sample); n++ {
		if _, err := read(sample[:n], wire.Plain, 4096); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut at %d: %v", n, err)
		}
	}
}

func TestDeclaredSizesTakeNoMemory(t *testing.T) {
	for raw, transport := range map[string]wire.Transport{
		header + "\x0b\x00\x01\x0f\x00\x00\x00text":         wire.Plain,
		header + "\x0f\x00\x01\x0c\x0f\x00\x00\x00\x00":     wire.Plain,
		header + "\x0d\x00\x01\x03\x03\x07\x00\x00\x00\x00": wire.Plain,
		"\x0f\x00\x00\x00" + header:                         wire.Framed,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(raw, transport, 1<<30)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, io.ErrUnexpectedEOF) || taken > 256<<10 {
			t.Errorf("%q took %d bytes: %v", raw, taken, err)
		}
	}
}

func TestWithLeavesTheOriginalAndUnknownFields(t *testing.T) {
	original := append(make(wire.Struct, 0, 8), wire.Struct{{1, wire.I32(1)}, {3, wire.I32(3)}, {99, wire.String("?")}}...)
	changed := original.With(2, wire.String("new")).With(3, wire.I32(30)).Without(1)
	if diff := cmp.Diff(wire.Struct{{2, wire.String("new")}, {3, wire.I32(30)}, {99, wire.String("?")}}, changed); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(wire.Struct{{1, wire.I32(1)}, {3, wire.I32(3)}, {99, wire.String("?")}}, original); diff != "" {
		t.Error(diff)
	}
	if v, ok := wire.Lookup[wire.String](original, 3); ok {
		t.Errorf("an i32 was read as the string %q", v)
	}
}

// types has the scalars first.
var types = []wire.Type{
	wire.TypeBool, wire.TypeI8, wire.TypeI16, wire.TypeI32, wire.TypeI64, wire.TypeDouble, wire.TypeString, wire.TypeUUID,
	wire.TypeStruct, wire.TypeList, wire.TypeSet, wire.TypeMap,
}

func drawValue(t *rapid.T, typ wire.Type, depth int) wire.Value {
	inner := rapid.SampledFrom(types)
	if depth == 0 {
		inner = rapid.SampledFrom(types[:8])
	}
	size := rapid.IntRange(0, 4)
	switch typ {
	case wire.TypeBool:
		return wire.Bool(rapid.Bool().Draw(t, "bool"))
	case wire.TypeI8:
		return wire.I8(rapid.Int8().Draw(t, "i8"))
	case wire.TypeI16:
		return wire.I16(rapid.Int16().Draw(t, "i16"))
	case wire.TypeI32:
		return wire.I32(rapid.Int32().Draw(t, "i32"))
	case wire.TypeI64:
		return wire.I64(rapid.Int64().Draw(t, "i64"))
	case wire.TypeDouble:
		return wire.Double(rapid.Float64().Draw(t, "double"))
	case wire.TypeString:
		return wire.String(strings.Repeat(rapid.String().Draw(t, "text"), rapid.SampledFrom([]int{1, 1, 1, 3000}).Draw(t, "times")))
	case wire.TypeUUID:
		return wire.UUID(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "uuid"))
	case wire.TypeStruct:
		var s wire.Struct
		for range size.Draw(t, "fields") {
			s = append(s, wire.Field{ID: rapid.Int16().Draw(t, "id"), Value: drawValue(t, inner.Draw(t, "type"), depth-1)})
		}
		return s
	case wire.TypeList:
		l := wire.List{Elem: inner.Draw(t, "elem")}
		for range size.Draw(t, "items") {
			l.Items = append(l.Items, drawValue(t, l.Elem, depth-1))
		}
		return l
	case wire.TypeSet:
		return wire.Set(drawValue(t, wire.TypeList, depth).(wire.List))
	default:
		m := wire.Map{Key: inner.Draw(t, "key"), Elem: inner.Draw(t, "elem")}
		for range size.Draw(t, "entries") {
			m.Entries = append(m.Entries, wire.Entry{Key: drawValue(t, m.Key, depth-1), Value: drawValue(t, m.Elem, depth-1)})
		}
		return m
	}
}

func TestStreamOfMessagesComesBack(t *testing.T) {
	message := rapid.Custom(func(t *rapid.T) wire.Message {
		return wire.Message{
			Name:        rapid.String().Draw(t, "name"),
			Kind:        wire.Kind(rapid.IntRange(1, 4).Draw(t, "kind")),
			Seq:         rapid.Int32().Draw(t, "seq"),
			Body:        drawValue(t, wire.TypeStruct, 3).(wire.Struct),
			Unversioned: rapid.Bool().Draw(t, "unversioned"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		transport := rapid.SampledFrom([]wire.Transport{wire.Plain, wire.Framed}).Draw(t, "transport")
		want := rapid.SliceOfN(message, 0, 4).Draw(t, "messages")
		var stream []byte
		for _, m := range want {
			stream = m.Append(stream, transport)
		}
		r := wire.NewReader(iotest.HalfReader(bytes.NewReader(stream)), transport, 1<<30)
		var got []wire.Message
		m, err := r.Read()
		for ; err == nil; m, err = r.Read() {
			got = append(got, m)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); !errors.Is(err, io.EOF) || diff != "" {
			t.Fatalf("the stream ended with %v\n%s", err, diff)
		}
	})
}

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte(sample), false)
	f.Add([]byte(nested(wire.MaxDepth)), false)
	f.Add([]byte("\x00\x00\x00\x0e"+header+"\x00"), true)
	f.Add([]byte("\x00\x00\x00\x01m\x01\x00\x00\x00\x07\x00"), false)
	f.Add([]byte(header+"\x04\x00\x01\x7f\xf0\x00\x00\x00\x00\x00\x01\x00"), false) // a signalling NaN
	f.Fuzz(func(t *testing.T, stream []byte, framed bool) {
		transport := wire.Plain
		if framed {
			transport = wire.Framed
		}
		r := wire.NewReader(bytes.NewReader(stream), transport, 1<<16)
		var again []byte
		m, err := r.Read()
		for ; err == nil; m, err = r.Read() {
			again = m.Append(again, transport)
		}
		if !bytes.HasPrefix(stream, again) || errors.Is(err, io.EOF) != (len(again) == len(stream)) {
			t.Fatalf("%q came back as %q, then %v", stream, again, err)
		}
	})
}
