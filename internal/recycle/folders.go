package recycle

import (
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
)

// folders are locations in the spelling that their aliases share, each with a
// final slash, so that to compare two is to compare their starts.
type folders []string

// foldersAt leaves out what is no location.
func foldersAt(locations ...string) (all folders) {
	for _, location := range locations {
		if l, err := objstore.ParseLocation(location); err == nil {
			all = append(all, strings.TrimSuffix(l.String(), "/")+"/")
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// possibleFolders adds to the locations of others what Hadoop would make of them.
func possibleFolders(locations ...string) folders {
	all := slices.Clone(locations)
	var hostless folders // on a default file system, which may be any
	for _, location := range locations {
		loose, ok := objstore.Loosely(location)
		if !ok {
			continue
		}
		l, err := objstore.ParseLocation(location)
		if err == nil {
			l.Key = strings.Trim(loose.Path, "/")
			all = append(all, l.String())
		}
		if loose.MayBeOnHDFS() && (err != nil || l.Scheme == objstore.SchemeFile) {
			hostless = append(hostless, "hdfs://"+loose.Path)
		}
	}
	return append(foldersAt(all...), hostless...)
}

// checkAliases stops a run if one of theirs may be in one of fs under another
// name for its HDFS, or around it, unless outer says that this would not matter.
func (fs folders) checkAliases(theirs folders, outer bool) error {
	for _, ours := range fs {
		if !strings.HasPrefix(ours, objstore.SchemeHDFS+":") {
			continue
		}
		for _, other := range theirs {
			if strings.Contains(other, "/../") { // its cleaned form is among them too
				continue
			}
			if !(folders{ours}).overlaps(folders{other}) && (objstore.MayBeWithin(ours, other) || !outer && objstore.MayBeWithin(other, ours)) {
				return stop("something else has files at %s, and Hadoop's settings do not tell whether that is the file system of %s", other, ours)
			}
		}
	}
	return nil
}

// holds reports whether a file or folder, in the shared spelling, lies in any of fs.
func (fs folders) holds(location string) bool {
	return slices.ContainsFunc(fs, func(folder string) bool { return strings.HasPrefix(location, folder) })
}

func (fs folders) overlaps(others folders) bool {
	return slices.ContainsFunc(others, fs.holds) || slices.ContainsFunc(fs, others.holds)
}

// outermost returns those that lie in no other.
func (fs folders) outermost() (outer folders) {
	for _, folder := range fs { // in order, so a parent comes first
		if !outer.holds(folder) {
			outer = append(outer, folder)
		}
	}
	return outer
}

func namedLocations(m iceberg.Metadata) []string {
	return slices.Sorted(maps.Values(iceberg.NamedLocations(m)))
}

// metadataFolder is where the next metadata file of m would go.
func metadataFolder(m iceberg.Metadata) string { return objstore.FolderOf(iceberg.NextFile(m, "", "")) }

// canonical returns the spelling that a file shares with its aliases.
func canonical(file string) string {
	if l, err := objstore.ParseLocation(file); err == nil {
		return l.String()
	}
	return file
}
