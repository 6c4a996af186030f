//go:build interop

package faults

import (
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
)

// world is what a namespace holds. Every write is signed, and each table or view maps to its writers, oldest first.
// The namespace itself maps to its writers in the order of the alphabet.
type world map[string]string

const namespace = "namespace"

// kind is "tables" or "views", as in a path.
type kind string

const (
	tables kind = "tables"
	views  kind = "views"
)

// metadata is the part of a table's or a view's metadata that the tests read.
type metadata struct {
	Properties map[string]string
	Current    int64 `json:"current-snapshot-id"`
	Sequence   int64 `json:"last-sequence-number"`
	Snapshots  []struct {
		ManifestList string `json:"manifest-list"`
	}
	Log []struct {
		File string `json:"metadata-file"`
	} `json:"metadata-log"`
	Versions []struct{ Summary map[string]string }
}

type loaded struct {
	Location string `json:"metadata-location"`
	Metadata metadata
}

func (tr *trial) path(parts ...string) string {
	return strings.Join(append([]string{"/v1/lake/namespaces", tr.ns}, parts...), "/")
}

// load asks the direct gateway, and reports whether it found anything. It is safe in any goroutine.
func (tr *trial) load(into any, parts ...string) bool {
	tr.Helper()
	a := tr.direct.send(request{path: tr.path(parts...)})
	if a.ok() {
		tr.decode(a.body, into)
	} else if a.status != http.StatusNotFound {
		tr.Errorf("load %v: %v", parts, a)
	}
	return a.ok()
}

// observe reads the namespace and the objects "t" and "u", and checks that every file that they name exists.
func (tr *trial) observe(k kind) world {
	tr.Helper()
	w := world{}
	var ns struct{ Properties map[string]string }
	if !tr.load(&ns) {
		return w
	}
	maps.DeleteFunc(ns.Properties, func(_, value string) bool { return value != "signed" })
	w[namespace] = strings.Join(slices.Sorted(maps.Keys(ns.Properties)), " ")
	for _, name := range []string{"t", "u"} {
		var object loaded
		if tr.load(&object, string(k), name) {
			w[name] = strings.Join(tr.writers(object), " ")
		}
	}
	return w
}

func (tr *trial) writers(object loaded) (writers []string) {
	tr.Helper()
	tr.readFile(object.Location)
	history := make([]metadata, len(object.Metadata.Log))
	for i, past := range object.Metadata.Log {
		tr.decode(tr.readFile(past.File), &history[i])
	}
	var last metadata
	for _, m := range append(history, object.Metadata) {
		// A fence repeats the version before it.
		if m.Properties["writer"] != last.Properties["writer"] || len(m.Snapshots) != len(last.Snapshots) {
			writers = append(writers, m.Properties["writer"])
		}
		last = m
	}
	for _, snapshot := range last.Snapshots {
		tr.readFile(snapshot.ManifestList)
	}
	for _, version := range last.Versions {
		writers = append(writers, version.Summary["writer"])
	}
	return writers
}

func (tr *trial) readFile(location string) string {
	tr.Helper()
	text, err := os.ReadFile(strings.TrimPrefix(location, "file://"))
	if err != nil {
		tr.Errorf("a file that is still needed is gone: %v", err)
	}
	return string(text)
}

// claim is what a writer was told of its write.
type claim struct {
	write
	answer
	applied bool
}

// replay reports whether the claims, taken in order, lead from one world to the other. A write that was rejected
// must be impossible at its turn.
func replay(from world, claims []claim, to world) bool {
	w := maps.Clone(from)
	for _, c := range claims {
		if c.applied && !c.apply(w) || c.rejected() && c.apply(maps.Clone(w)) {
			return false
		}
	}
	return maps.Equal(w, to)
}

// explains reports whether our write has a place among the rival's at which all the claims are true.
func explains(from world, ours claim, rival []claim, to world) bool {
	for i := range len(rival) + 1 {
		if replay(from, slices.Insert(slices.Clone(rival), i, ours), to) {
			return true
		}
		if i < len(rival) && ours.ok() && ours.received.Before(rival[i].sent) {
			break
		}
	}
	return false
}
