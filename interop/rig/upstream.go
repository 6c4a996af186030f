//go:build interop

package rig

import (
	"net/http"
	"strings"
	"testing"
)

// Nessie starts Project Nessie with its warehouse in the bucket "lake" of s3. Its REST catalog is at URL/iceberg.
// Options are the JVM's, as -Dproperty=value.
func Nessie(t testing.TB, s3 *S3Server, options ...string) *Server {
	t.Helper()
	s := newServer(t, "Nessie", 1)
	s.argv = append([]string{launcherPath(t, "nessie/run"), s.Dir, s.port, s3.URL}, options...)
	s.ready = s.answers("/iceberg/v1/config")
	s.Start()
	return s
}

// SeaweedCatalog starts SeaweedFS's own REST catalog, which is at URL. It uses no prefix and wants no token.
func SeaweedCatalog(t testing.TB) *Server {
	t.Helper()
	s := newServer(t, "SeaweedFS's catalog", seaweedPorts...)
	s3, addr := s.URL, FreeAddr(t)
	_, port, _ := strings.Cut(addr, ":")
	s.argv = []string{launcherPath(t, "s3/run"), s.Dir, s.port, "-s3.port.iceberg=" + port, "-s3.config=", "-s3.iam.config="}
	s.Addr, s.URL = addr, "http://"+addr
	s.ready = s.answers("/v1/config")
	s.Start()

	req, err := http.NewRequestWithContext(t.Context(), http.MethodPut, s3+"/buckets", strings.NewReader(`{"name":"warehouse"}`))
	if err == nil {
		req.Header.Set("Content-Type", "application/x-amz-json-1.1")
		err = wantOK(req)
	}
	if err != nil {
		t.Fatalf("make the table bucket: %v", err)
	}
	return s
}
