package objstore

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A LooseFolder is a location, with every spelling that some engine takes for the same place made
// equal. That goes further than [Location]: it is for checks in which a doubt must count as an overlap.
type LooseFolder struct {
	store string // empty if that is for the engine to supply, and so could be any
	Path  string // cleaned as Hadoop would; it starts and ends with a slash
}

var (
	storeless  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:(?://)?(/(?:[^/].*)?)$`) // as in hdfs:///path
	userOrPort = regexp.MustCompile(`^.*@|:\d*$`)
	// hadoopSchemes are one store here: a cluster goes by its name service, each name node and any mount table.
	hadoopSchemes = []string{SchemeHDFS, "viewfs", "webhdfs", "swebhdfs"}
)

// Loosely returns what an engine may make of a location, even of some that
// [ParseLocation] refuses. It is not ok if no engine could keep files there.
func Loosely(location string) (_ LooseFolder, ok bool) {
	if strings.HasPrefix(location, "/") {
		return looseFolder("", location), true
	}
	scheme, rest, hasScheme := strings.Cut(location, ":")
	scheme = strings.ToLower(scheme)
	if m := storeless.FindStringSubmatch(location); m != nil && scheme != SchemeFile {
		return looseFolder("", m[1]), true
	}
	if hasScheme && slices.Contains(hadoopSchemes, scheme) {
		if hosted, ok := strings.CutPrefix(rest, "//"); ok {
			_, rest, _ = strings.Cut(hosted, "/")
		}
		return looseFolder(SchemeHDFS, rest), true
	}
	l, problem := parse(location)
	l.Bucket, l.Host = userOrPort.ReplaceAllString(l.Bucket, ""), userOrPort.ReplaceAllString(l.Host, "")
	return looseFolder(strings.ToLower(l.Store()), l.Key), problem == ""
}

func looseFolder(store, key string) LooseFolder {
	return LooseFolder{store, withSlash(path.Clean("/" + key))}
}

// Storeless reports whether the location left it to the engine to supply a store, as /path does.
func (f LooseFolder) Storeless() bool { return f.store == "" }

// MayBeOnHDFS reports whether the location is under one of Hadoop's own schemes, or names no store.
func (f LooseFolder) MayBeOnHDFS() bool { return f.store == SchemeHDFS || f.Storeless() }

// Holds reports whether other may be at or inside f.
func (f LooseFolder) Holds(other LooseFolder) bool {
	return (f.store == other.store || f.Storeless() || other.Storeless()) && strings.HasPrefix(other.Path, f.Path)
}

// Overlaps reports whether either holds the other.
func (f LooseFolder) Overlaps(other LooseFolder) bool { return f.Holds(other) || other.Holds(f) }

// MayBeWithin is [Within], or else [LooseFolder.Holds] but for two cases that would tie unrelated
// catalogs together: two name services differ, and a location with no store is on no object store.
func MayBeWithin(prefix, location string) bool {
	if Within(prefix, location) {
		return true
	}
	outer, outerOK := Loosely(prefix)
	inner, innerOK := Loosely(location)
	if !outerOK || !innerOK || !outer.Holds(inner) || outer.MayBeOnHDFS() != inner.MayBeOnHDFS() {
		return false
	}
	one, other := nameServiceOf(prefix), nameServiceOf(location)
	return one == "" || other == "" || one == other
}
