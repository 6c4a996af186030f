//go:build interop

package door

import (
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/interop/rig"
)

// usualClients has the versions of the client that each version of the server meets, short of a full run.
var usualClients = map[string][]string{
	rig.Hive2: {rig.Hive3, rig.Hive4},
	rig.Hive3: {rig.Hive4},
	rig.Hive4: {rig.Hive2, rig.Hive4},
}

// testClients takes Hive's client of each version through testdata/Tour.java: through a gateway that changes no
// name, and through one that filters, renames and has a bounded cache. The server's own client also goes straight,
// which shows that the tour expects what Hive does.
func testClients(f fixture) {
	versions := usualClients[f.metastore.version]
	if rig.Full() {
		versions = []string{rig.Hive2, rig.Hive3, rig.Hive4}
	}
	for _, version := range versions {
		f.run(version, func(f fixture) {
			source, local := unusedName(), unusedName()
			plain, renaming := f.gateway(rig.DoorConfig{}), f.gateway(rig.DoorConfig{Keys: []string{
				fmt.Sprintf("include_databases: [%s]", source), fmt.Sprintf("rename: {%s: %s}", source, local), bounded,
			}})
			routes := []string{plain.front.URI, "plain", renaming.front.URI, local}
			if version == f.metastore.version {
				routes = append(routes, f.metastore.URI, "straight")
			}
			sources := "testdata/Tour.java"
			if version == rig.Hive4 {
				sources = "testdata/Tour4.java," + sources
			}
			args := append([]string{version, sources, version, f.metastore.version, "file://" + f.TempDir()}, routes...)

			tours := 0
			for line := range strings.Lines(rig.Run(f.T, "hms/client", args...)) {
				if line == "finished\n" {
					tours++
				} else if !strings.HasPrefix(line, "ok ") {
					f.Error(strings.TrimSpace(line))
				}
			}
			f.equal("tours", tours, len(routes)/2)
			f.checkCached(plain)
			f.checkCached(renaming)
		})
	}
}
