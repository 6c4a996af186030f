// Package iceberg models table and view metadata and the commits that change
// it. It does no I/O and reads no clock.
//
// Apache Iceberg's Java library is the reference for every rule. Where an error
// starts with a capital, the words are Java's, because clients match on them.
//
// Values are immutable once built, and safe to share between goroutines.
// Callers must not modify the slices and maps that methods return.
package iceberg

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/jsondec"
)

// Metadata is the content of one metadata file: a *Table or a *View.
type Metadata interface {
	// JSON returns the metadata, already encoded, in a form that every REST
	// client can read.
	JSON() []byte
	// UUID is empty only for a format 1 table that was written without one.
	UUID() string
	Location() string
	Properties() map[string]string
	CurrentSchema() *Schema
	// Footprint estimates the bytes of heap that the value keeps alive.
	Footprint() int
}

// lastAdded, given as an id, means the one that the same commit added last.
const lastAdded = -1

// latest remembers what lastAdded stands for.
type latest struct {
	id  int32
	set bool
}

func (l latest) resolve(id int32, what string) (int32, error) {
	switch {
	case id != lastAdded:
		return id, nil
	case !l.set:
		return 0, invalid("Cannot set last added %s: no %[1]s has been added", what)
	}
	return l.id, nil
}

func invalid(format string, args ...any) error { return errs.Invalid.Errorf(format, args...) }

// marshal encodes one of this package's values, which cannot fail: their raw
// parts have all been through a decoder.
func marshal(v any) []byte {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return data
}

// unmarshal decodes what marshal wrote.
func unmarshal[T any](data []byte) *T {
	v := new(T)
	if err := jsondec.Decode(data, v); err != nil {
		panic(err)
	}
	return v
}

// checkDepth refuses metadata that could not be read back, because a part of
// it lies deeper in the file than it did in the input.
func checkDepth(m Metadata) error { return jsondec.Decode(m.JSON(), new(struct{})) }

// trimSlashes removes a location's final slashes, but not those of its scheme.
func trimSlashes(location string) string {
	for strings.HasSuffix(location, "/") && !strings.HasSuffix(location, "://") && location != "/" {
		location = location[:len(location)-1]
	}
	return location
}
