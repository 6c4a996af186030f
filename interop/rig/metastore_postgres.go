//go:build interop

package rig

import (
	"slices"
	"testing"
)

// MetastoreOnPostgres is [Metastore] on a PostgreSQL of its own. On Derby, writers can stall each other, and 3.1.3 can
// repeat event ids. The test bed has 4.2.0 on Derby only.
func MetastoreOnPostgres(t testing.TB, version string, settings ...string) *HMS {
	t.Helper()
	if version == Hive4 {
		return Metastore(t, version, settings...)
	}
	return Metastore(t, version, append(slices.Clip(settings), "javax.jdo.option.ConnectionUserName=lakegate",
		"javax.jdo.option.ConnectionURL=jdbc:postgresql://"+Postgres(t).Addr+"/postgres?options=-c%20synchronous_commit=off")...)
}
