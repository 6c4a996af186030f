//go:build interop

package rig

import "testing"

// Program starts a test's own server through a launcher. The port to listen on follows the given arguments, in which
// a path must be absolute.
func Program(t testing.TB, launcher string, args ...string) *Server {
	t.Helper()
	s := newServer(t, launcher)
	s.argv = append(append([]string{launcherPath(t, launcher)}, args...), s.port)
	s.Start()
	return s
}
