package objstore

import (
	"slices"
	"strings"
	"sync/atomic"
)

// HDFSPort is the port of a name node whose address has none.
const HDFSPort = "8020"

// hdfsNames is one for the process, like the Hadoop settings that it comes from.
var hdfsNames atomic.Pointer[HDFSNames]

// HDFSNames is what Hadoop's settings say about the names of file systems.
type HDFSNames struct {
	// Default is the authority that hdfs:///path stands for, if any.
	Default string
	// Services maps each name service, and the address of each of its name
	// nodes, to the service. Keys are as [HDFSAuthority] spells them.
	Services map[string]string
}

// UseHDFSNames has every location resolved by names from now on. It belongs
// before the first [Client] is made.
func UseHDFSNames(names HDFSNames) { hdfsNames.Store(&names) }

func knownHDFSNames() HDFSNames {
	if names := hdfsNames.Load(); names != nil {
		return *names
	}
	return HDFSNames{}
}

// HDFSAuthority returns an authority in lower case, without a user or the default port.
func HDFSAuthority(authority string) string {
	authority = authority[strings.IndexByte(authority, '@')+1:]
	return strings.TrimSuffix(strings.ToLower(authority), ":"+HDFSPort)
}

// hdfsPath resolves what follows "hdfs:" and any "//". Hadoop cleans a path as the operating system does.
func hdfsPath(authority, key string) (l Location, problem string) {
	names := knownHDFSNames()
	if authority == "" {
		authority = names.Default
	}
	l = Location{Scheme: SchemeHDFS, Bucket: HDFSAuthority(authority), Key: localPath("/" + key).Key}
	if service, ok := names.Services[l.Bucket]; ok {
		l.Bucket = service
	}
	if l.Bucket == "" {
		return l, "names no host"
	}
	return l, ""
}

// hadoopSchemes can all lead to HDFS.
var hadoopSchemes = []string{SchemeHDFS, "viewfs", "webhdfs", "swebhdfs"}

// HadoopPath returns the path of a location that Hadoop may look for on HDFS:
// one under its own schemes, or under none.
func HadoopPath(location string) (path string, ok bool) {
	if strings.HasPrefix(location, "/") {
		return location, true
	}
	scheme, rest, _ := strings.Cut(location, ":")
	if !slices.Contains(hadoopSchemes, strings.ToLower(scheme)) {
		return "", false
	}
	if rest, ok = strings.CutPrefix(rest, "//"); ok {
		_, rest, _ = strings.Cut(rest, "/")
	}
	return "/" + strings.TrimLeft(rest, "/"), true
}

// MayBeWithin is [Within], but also true where the paths agree and nothing tells
// whether two names are of one HDFS, as with a host's name and its address.
// Only two name services are known to differ.
func MayBeWithin(prefix, location string) bool {
	if Within(prefix, location) {
		return true
	}
	outer, outerOK := HadoopPath(prefix)
	inner, innerOK := HadoopPath(location)
	return outerOK && innerOK && Within(outer, inner) && (!inNameService(prefix) || !inNameService(location))
}

func inNameService(location string) bool {
	l, problem := parse(location)
	_, ok := knownHDFSNames().Services[strings.ToLower(l.Bucket)]
	return ok && problem == "" && l.Scheme == SchemeHDFS
}
