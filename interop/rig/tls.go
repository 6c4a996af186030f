//go:build interop

package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// LakegateOverTLS is [Lakegate] with a certificate. Its URL is https.
func LakegateOverTLS(t testing.TB, certFile, keyFile, config string) *Server {
	t.Helper()
	s := newServer(t, "lakegate")
	file := filepath.Join(t.TempDir(), "lakegate.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, "tls: {cert_file: %q, key_file: %q}\n%s", certFile, keyFile, config), 0o600); err != nil {
		t.Fatal(err)
	}
	s.URL = "https://" + s.Addr
	s.argv = []string{Binary(t), "serve", "--data", s.Dir, "--listen", s.Addr, "--config", file}
	s.Start()
	return s
}

// HangUp sends the process a SIGHUP.
func (p *process) HangUp() {
	p.t.Helper()
	if err := p.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		p.t.Fatal(err)
	}
}
