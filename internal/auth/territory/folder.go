package territory

import (
	"regexp"
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

type folder = objstore.LooseFolder

// foldersOf leaves out what is no location, and so holds no files.
func foldersOf(locations []string) (folders []folder) {
	for _, location := range locations {
		if f, ok := objstore.Loosely(location); ok {
			folders = append(folders, f)
		}
	}
	return folders
}

// plainFolder is named as a table can be. One that is made unique has a dash.
var plainFolder = regexp.MustCompile(`^\w+/$`)

// tableIn returns the table that a metastore would put at f by default, in a namespace at parent.
func tableIn(f, parent folder) (name string, ok bool) {
	if !parent.Holds(f) {
		return "", false
	}
	rest := f.Path[len(parent.Path):]
	return strings.TrimSuffix(rest, "/"), plainFolder.MatchString(rest)
}

// namespaceIn returns the namespace that gets f by default in a catalog at root: a.b for root/a.db/b.db.
func namespaceIn(f, root folder) (levels []string, ok bool) {
	if !root.Holds(f) {
		return nil, false
	}
	for segment := range strings.FieldsFuncSeq(f.Path[len(root.Path):], func(r rune) bool { return r == '/' }) {
		level, ok := strings.CutSuffix(segment, ".db")
		if !ok {
			return nil, false
		}
		levels = append(levels, level)
	}
	return levels, len(levels) > 0
}
