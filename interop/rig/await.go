//go:build interop

package rig

import (
	"testing"
	"time"
)

// Await polls until done reports true. It gives up, and fails the test, only after longer than a busy machine needs.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	const patience = 2 * time.Minute
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting after %v: %s", patience, what)
		}
	}
}
