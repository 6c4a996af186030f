package objstore

import (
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

// KnownHDFSNames returns the names that are in use.
func KnownHDFSNames() HDFSNames {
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
	names := KnownHDFSNames()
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

// nameServiceOf returns the name service that the settings put a location in, if any.
func nameServiceOf(location string) string {
	if l, problem := parse(location); problem == "" && l.Scheme == SchemeHDFS {
		return KnownHDFSNames().Services[strings.ToLower(l.Bucket)]
	}
	return ""
}
