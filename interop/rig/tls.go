//go:build interop

package rig

import (
	"fmt"
	"path/filepath"
	"testing"
)

// LakegateOverTLS is [Lakegate] with a certificate. Its URL is https.
func LakegateOverTLS(t testing.TB, certFile, keyFile, config string) *Server {
	t.Helper()
	s := newServer(t, "lakegate")
	file := filepath.Join(t.TempDir(), "lakegate.yaml")
	writeFile(t, file, fmt.Sprintf("tls: {cert_file: %q, key_file: %q}\n%s", certFile, keyFile, config))
	s.URL = "https://" + s.Addr
	s.argv = []string{Binary(t), "serve", "--data", s.Dir, "--listen", s.Addr, "--config", file}
	s.Start()
	return s
}
