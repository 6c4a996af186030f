package territory

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// A folder is a location, with every spelling that some engine takes for the same place made
// equal. That goes further than [objstore.Within], since here a doubt must count as an overlap.
type folder struct {
	store string // empty if that is for the engine to supply, and so could be any
	path  string // cleaned as Hadoop would; it starts and ends with a slash
}

var (
	storeless  = regexp.MustCompile(`^(?:[A-Za-z][A-Za-z0-9+.-]*:(?://)?)?(/(?:[^/].*)?)$`) // as in /path and hdfs:///path
	userOrPort = regexp.MustCompile(`^.*@|:\d*$`)
	// hadoopSchemes are one store here: a cluster goes by its name service, each name node and any mount table.
	hadoopSchemes = []string{"hdfs", "viewfs", "webhdfs", "swebhdfs"}
)

func folderOf(location string) (folder, error) {
	if m := storeless.FindStringSubmatch(location); m != nil && !strings.HasPrefix(strings.ToLower(location), "file:") {
		return folder{path: clean(m[1])}, nil
	}
	if strings.HasPrefix(location, "//") { // a host to Hadoop, and a path to the operating system
		return folder{}, errs.Invalid.Errorf("location %q has a host and no scheme", location)
	}
	l, err := objstore.ParseLocation(location)
	if err != nil {
		return folder{}, err
	}
	if slices.Contains(hadoopSchemes, l.Scheme) {
		return folder{hadoopSchemes[0], clean(l.Key)}, nil
	}
	l.Bucket, l.Host = userOrPort.ReplaceAllString(l.Bucket, ""), userOrPort.ReplaceAllString(l.Host, "")
	return folder{strings.ToLower(l.Store()), clean(l.Key)}, nil
}

func clean(key string) string { return strings.TrimSuffix(path.Clean("/"+key), "/") + "/" }

// foldersOf leaves out what is no location, and so holds no files.
func foldersOf(locations []string) (folders []folder) {
	for _, location := range locations {
		if f, err := folderOf(location); err == nil {
			folders = append(folders, f)
		}
	}
	return folders
}

// holds reports whether other is at or inside f.
func (f folder) holds(other folder) bool {
	return (f.store == other.store || f.store == "" || other.store == "") && strings.HasPrefix(other.path, f.path)
}

func (f folder) overlaps(other folder) bool { return f.holds(other) || other.holds(f) }

// plainFolder is named as a table can be. One that is made unique has a dash.
var plainFolder = regexp.MustCompile(`^\w+/$`)

// tableIn returns the table that a metastore would put at f by default, in a namespace at parent.
func (f folder) tableIn(parent folder) (name string, ok bool) {
	if !parent.holds(f) {
		return "", false
	}
	rest := f.path[len(parent.path):]
	return strings.TrimSuffix(rest, "/"), plainFolder.MatchString(rest)
}

// namespaceIn returns the namespace that gets f by default in a catalog at root: a.b for root/a.db/b.db.
func (f folder) namespaceIn(root folder) (levels []string, ok bool) {
	if !root.holds(f) {
		return nil, false
	}
	for segment := range strings.FieldsFuncSeq(f.path[len(root.path):], func(r rune) bool { return r == '/' }) {
		level, ok := strings.CutSuffix(segment, ".db")
		if !ok {
			return nil, false
		}
		levels = append(levels, level)
	}
	return levels, len(levels) > 0
}
