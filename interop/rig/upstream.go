//go:build interop

package rig

import "testing"

// Nessie starts Project Nessie with its warehouse in the bucket "lake" of s3. Its REST catalog is at URL/iceberg.
func Nessie(t testing.TB, s3 *S3Server) *Server {
	t.Helper()
	s := newServer(t, "Nessie", 1)
	s.argv = []string{launcherPath(t, "nessie/run"), s.Dir, s.port, s3.URL}
	s.ready = s.answers("/iceberg/v1/config")
	s.Start()
	return s
}
