//go:build interop

package rig

import (
	"path/filepath"
	"testing"
)

// Program starts a test's own server through a launcher. The port to listen on follows the given arguments, in which
// a path must be absolute.
func Program(t testing.TB, launcher string, args ...string) *Server {
	t.Helper()
	return Executable(t, launcherPath(t, launcher), args...)
}

// Executable is [Program] for a server that needs no launcher.
func Executable(t testing.TB, path string, args ...string) *Server {
	t.Helper()
	s := newServer(t, filepath.Base(path))
	s.argv = append(append([]string{path}, args...), s.port)
	s.Start()
	return s
}
