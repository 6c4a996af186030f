//go:build interop

package kit

import (
	"fmt"
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

// TestUpstream has Iceberg's reference server behind lakegate. Every load asks it, so the cache fails no test.
func TestUpstream(t *testing.T) {
	reference := rig.Reference(t, "jdbc.strict-mode=true") // or it takes tables in a missing namespace
	gate := rig.Lakegate(t, fmt.Sprintf("catalogs: {kit: {type: rest, uri: %q}}", reference.URL))
	runKitAt(t, gate.URL).check(t, "")
}
