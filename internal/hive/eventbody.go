package hive

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// object is the body of an event, or a struct in Thrift's JSON. It is nil if it could not be read.
type object map[string]jsontext.Value

// maxBody bounds a body after decompression.
const maxBody = 256 << 20

var leniently = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// compressed goes by the message, since some builds compress without saying so.
func (e Event) compressed() bool {
	return !strings.HasPrefix(strings.TrimSpace(wire.Struct(e).Text(eventMessage)), "{")
}

func (e Event) body() object {
	message := wire.Struct(e).Text(eventMessage)
	if !e.compressed() {
		return decode[object]([]byte(message))
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(message)))
	if err != nil {
		return nil
	}
	text, err := io.ReadAll(io.LimitReader(unzipped, maxBody))
	if err != nil {
		return nil
	}
	return decode[object](text)
}

// withBody encodes a body as e's own is.
func (e Event) withBody(body object) Event {
	message := []byte(encode(body))
	if strings.HasPrefix(wire.Struct(e).Text(eventFormat), "gzip") {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write(message) // a buffer takes everything
		_ = w.Close()
		message = base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
	}
	return Event(wire.Struct(e).With(eventMessage, wire.String(message)))
}

// decode returns the zero T for text that is not one.
func decode[T any](text []byte) (v T) {
	if json.Unmarshal(text, &v, leniently) != nil {
		return *new(T)
	}
	return v
}

func encode(v any) jsontext.Value {
	text, err := json.Marshal(v, leniently)
	if err != nil {
		panic(err) // only strings, numbers and what was decoded before
	}
	return text
}

func (o object) text(key string) string { return decode[string](o[key]) }

// embedded returns the struct that a key holds, as JSON inside a string.
func (o object) embedded(key string) object { return decode[object]([]byte(o.text(key))) }

// field returns a string field of a struct, which is written {"1": {"str": "text"}}.
func (o object) field(id string) string { return decode[object](o[id]).text("str") }

// record returns a field that is a struct, which is written {"1": {"rec": {…}}}.
func (o object) record(id string) object { return decode[object](decode[object](o[id])["rec"]) }

// records returns a field that is a list of structs, which is written {"1": {"lst": ["rec", 1, {…}]}}.
func (o object) records(id string) (items []object) {
	const header = 2
	list := decode[[]jsontext.Value](decode[object](o[id])["lst"])
	for _, item := range list[min(header, len(list)):] {
		items = append(items, decode[object](item))
	}
	return items
}

// nameBefore returns the name that an altered table had, or the zero name.
func (o object) nameBefore() TableName {
	if before := o.embedded("tableObjBeforeJson"); before.field("1") != "" {
		return TableName{Database: before.field("2"), Table: before.field("1")}
	}
	if o.text("table") == "" {
		return TableName{}
	}
	return TableName{Database: o.text("db"), Table: o.text("table")}
}

// partitions returns those that an event's body names, or none unless it surely names them all.
func (o object) partitions(kind string) []PartitionKey {
	var all [][]string
	switch kind {
	case "ADD_PARTITION", "DROP_PARTITION":
		for _, spec := range decode[[]map[string]string](o["partitions"]) {
			all = append(all, slices.Collect(maps.Values(spec)))
		}
	case "ALTER_PARTITION":
		all = [][]string{o.embedded("partitionObjBeforeJson").values(), o.embedded("partitionObjAfterJson").values()}
	case "ALTER_PARTITIONS":
		for _, partition := range decode[[]string](o["partitionListJson"]) {
			all = append(all, decode[object]([]byte(partition)).values())
		}
	case "INSERT":
		if all = [][]string{o.embedded("ptnObjJson").values()}; all[0] == nil { // as on Hive 2
			all[0] = slices.Collect(maps.Values(decode[map[string]string](o["partKeyVals"])))
		}
	case "UPDATE_PART_COL_STAT_EVENT":
		all = [][]string{decode[[]string](o["partVals"])}
	}
	var keys []PartitionKey
	for _, values := range all {
		if len(values) == 0 {
			return nil
		}
		keys = append(keys, KeyOfValues(values))
	}
	return keys
}

// values returns those of a partition, which are written {"1": {"lst": ["str", 2, "a", "b"]}}.
func (o object) values() []string {
	const header = 2
	items := decode[[]jsontext.Value](decode[object](o["1"])["lst"])
	var values []string
	for _, item := range items[min(header, len(items)):] {
		values = append(values, decode[string](item))
	}
	return values
}
