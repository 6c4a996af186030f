package objstore

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/errs"
)

// The schemes that aliases resolve to.
const (
	SchemeFile  = "file"
	SchemeS3    = "s3"
	SchemeAzure = "abfs"
	SchemeGCS   = "gs"
	SchemeHDFS  = "hdfs"
)

// maxKeyLength is the longest key that S3 and GCS take, in bytes, and Azure, in characters.
const maxKeyLength = 1024

var (
	schemeAliases = map[string]string{
		"s3a": SchemeS3, "s3n": SchemeS3,
		"abfss": SchemeAzure, "wasb": SchemeAzure, "wasbs": SchemeAzure,
		"gcs": SchemeGCS,
	}
	authorityPattern = regexp.MustCompile(`^([\w$.-]+@)?[\w.:\[\]-]+$`)
)

const badAuthority = "has a bucket or host with characters that none can have"

// Location is a store and a key, with aliases resolved: two spellings of one
// place are equal.
type Location struct {
	Scheme string
	// Bucket is the bucket, container, name node or name service, and empty for local files.
	Bucket string
	// Host is an Azure account's blob host, such as "a.blob.core.windows.net".
	Host string
	// Key is all that follows the first slash after the store, never decoded.
	Key string
}

// ParseLocation resolves a URL or an absolute path, or fails with Invalid.
// An object's key is never cleaned. In a local or HDFS path, "//" and "/./"
// are aliases of "/", as they are to the operating system.
func ParseLocation(location string) (Location, error) {
	l, problem := parse(location)
	if problem == badAuthority { // which may be a password or a signature, so it is not shown
		return Location{}, errs.Invalid.Errorf("a %s location %s", l.Scheme, problem)
	} else if problem != "" {
		return Location{}, errs.Invalid.Errorf("location %q %s", location, problem)
	}
	return l, nil
}

func parse(location string) (l Location, problem string) {
	if strings.ContainsRune(location, 0) {
		return l, "holds a NUL byte"
	}
	if strings.HasPrefix(location, "/") {
		return localPath(location), ""
	}
	scheme, rest, ok := strings.Cut(location, ":")
	if !ok || !isScheme(scheme) {
		return l, "is neither a URL nor an absolute path"
	}
	l.Scheme = strings.ToLower(scheme)
	if resolved, ok := schemeAliases[l.Scheme]; ok {
		l.Scheme = resolved
	}
	rest, hasAuthority := strings.CutPrefix(rest, "//")
	authority, key, hasPath := strings.Cut(rest, "/")
	switch {
	case l.Scheme == SchemeFile:
		if !hasPath || authority != "" && (!hasAuthority || authority != "localhost") {
			return l, "must hold an absolute path, as in file:///path"
		}
		return localPath(rest[len(authority):]), ""
	case l.Scheme == SchemeHDFS && hasPath && authority == "": // on the default file system
	case !hasAuthority || authority == "":
		return l, "names no bucket or host"
	case !authorityPattern.MatchString(authority):
		return l, badAuthority
	}
	switch {
	case !utf8.ValidString(key):
		return l, "is not valid UTF-8"
	case len(key) > maxKeyLength:
		return l, "has a key of more than 1,024 bytes"
	case l.Scheme == SchemeHDFS:
		return hdfsPath(authority, key)
	}
	l.Bucket, l.Key = authority, key
	if l.Scheme == SchemeAzure {
		container, host, _ := strings.Cut(authority, "@")
		if container == "" || host == "" {
			return l, "must start with " + scheme + "://CONTAINER@ACCOUNT.dfs.core.windows.net"
		}
		l.Bucket, l.Host = container, blobHost(host)
	}
	return l, ""
}

func isScheme(s string) bool {
	for i, c := range []byte(s) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || strings.IndexByte("0123456789+.-", c) < 0) {
			return false
		}
	}
	return s != ""
}

func localPath(name string) Location {
	mayBeUnclean := strings.Contains(name, "//") || strings.Contains(name, "/.")
	if mayBeUnclean && !climbs(name) { // cleaning would hide a "..", which has to be refused
		folder := strings.HasSuffix(name, "/")
		if name = path.Clean(name); folder && name != "/" {
			name += "/"
		}
	}
	return Location{Scheme: SchemeFile, Key: name[1:]}
}

func blobHost(host string) string {
	host = strings.ToLower(host)
	if !strings.Contains(host, ".") {
		return host + ".blob.core.windows.net"
	}
	return strings.Replace(host, ".dfs.", ".blob.", 1)
}

// Store names the bucket, container or file system, as in "s3://bucket".
func (l Location) Store() string {
	if l.Host != "" {
		return l.Scheme + "://" + l.Bucket + "@" + l.Host
	}
	return l.Scheme + "://" + l.Bucket
}

// String returns the one spelling that all aliases of l share.
func (l Location) String() string { return l.Store() + "/" + l.Key }

// folder returns l as a prefix, whose key is empty or ends in a slash.
func (l Location) folder() Location {
	if l.Key != "" {
		l.Key = withSlash(l.Key)
	}
	return l
}

// holds reports whether other's key starts with that of the folder l.
func (l Location) holds(other Location) bool {
	return l.Scheme == other.Scheme && l.Bucket == other.Bucket && l.Host == other.Host &&
		strings.HasPrefix(other.Key, l.Key) && !climbs(other.Key)
}

// climbs reports whether key has a ".." part. File systems resolve one, and so
// do some object stores, so such a key lies under no prefix.
func climbs(key string) bool {
	return strings.Contains(key, "..") && slices.Contains(strings.Split(key, "/"), "..")
}

func withSlash(s string) string {
	if strings.HasSuffix(s, "/") {
		return s
	}
	return s + "/"
}

// Within reports whether location is prefix or lies under it, by store and
// key. A malformed location, or one with a ".." part, is within nothing.
func Within(prefix, location string) bool {
	outer, outerProblem := parse(prefix)
	inner, innerProblem := parse(location)
	return outerProblem == "" && innerProblem == "" && outer.folder().holds(inner.folder())
}

// FolderOf returns what comes before the last slash of file, or "" if it has none.
func FolderOf(file string) string { return file[:max(0, strings.LastIndexByte(file, '/'))] }

// Join appends elems to location, with one slash at each joint. It skips
// empty elements, and changes nothing else.
func Join(location string, elems ...string) string {
	for _, elem := range elems {
		if elem = strings.TrimLeft(elem, "/"); elem == "" {
			continue
		}
		if location != "file:///" {
			location = strings.TrimRight(location, "/") + "/"
		}
		location += elem
	}
	return location
}
