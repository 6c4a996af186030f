// Package eventtest makes events as each version of the metastore writes them.
package eventtest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Version is a line of Hive's releases.
type Version string

// The versions whose events differ.
const (
	Hive2 Version = "2.3"
	Hive3 Version = "3.1"
	Hive4 Version = "4.x"
)

// Versions has them all.
var Versions = []Version{Hive2, Hive3, Hive4}

// The fields of an event.
const (
	ID = iota + 1
	Time
	Type
	Database
	Table
	Message
	Format
	Catalog
)

// Object is a JSON object: a body, or a struct in Thrift's JSON.
type Object = map[string]any

// Event returns one with no id, whose body also has the keys that all have.
func (v Version) Event(kind string, name hive.TableName, body Object) hive.Event {
	all := Object{"server": "thrift://localhost:9083", "servicePrincipal": "", "timestamp": 1_700_000_000}
	maps.Copy(all, body)
	message, format := Text(all), "json-0.2"
	if v == Hive4 {
		message, format = Zip(message), "gzip(json-2.0)"
	}
	s := wire.Args(wire.I64(0), wire.I32(0), wire.String(kind)).With(Message, wire.String(message)).With(Format, wire.String(format))
	if name.Database != "" {
		s = s.With(Database, wire.String(name.Database))
	}
	if name.Table != "" {
		s = s.With(Table, wire.String(name.Table))
	}
	if v != Hive2 {
		s = s.With(Catalog, wire.String("hive"))
	}
	return hive.Event(s)
}

// Numbered returns e as it is in the log.
func Numbered(e hive.Event, id int64, seconds int32) hive.Event {
	return hive.Event(wire.Struct(e).With(ID, wire.I64(id)).With(Time, wire.I32(seconds)))
}

// With returns e with other text in a field.
func With(e hive.Event, field int16, text string) hive.Event {
	return hive.Event(wire.Struct(e).With(field, wire.String(text)))
}

// Body returns the message of e, decoded as its format says.
func Body(e hive.Event) (string, error) {
	message := wire.Struct(e).Text(Message)
	if !strings.HasPrefix(wire.Struct(e).Text(Format), "gzip") {
		return message, nil
	}
	r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(message)))
	if err != nil {
		return "", fmt.Errorf("the message is not gzip: %w", err)
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

// Text returns o as JSON.
func Text(o Object) string {
	text, err := json.Marshal(o, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(text)
}

// zipper is shared, since a new one takes longer than all else that an event needs.
var zipper struct {
	sync.Mutex
	*gzip.Writer
}

// Zip compresses a message as Hive 4 does.
func Zip(message string) string {
	zipper.Lock()
	defer zipper.Unlock()
	var b bytes.Buffer
	if zipper.Writer == nil {
		zipper.Writer, _ = gzip.NewWriterLevel(&b, gzip.HuffmanOnly) // the level is valid
	}
	zipper.Reset(&b)
	_, _ = io.WriteString(zipper.Writer, message) // a buffer takes everything
	_ = zipper.Close()
	return base64.StdEncoding.EncodeToString(b.Bytes())
}
