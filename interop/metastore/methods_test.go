//go:build interop

package metastore

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/interop/rig"
)

// idl maps "method side" to the name of the field at each path, from one version's own classes.
type idl map[string]map[string]string

func idlOf(t *testing.T, version string) idl {
	all := idl{}
	for line := range strings.Lines(rig.Run(t, "hms/client", version, filepath.Join(rig.Root(t), "interop/metastore/testdata/Idl.java"))) {
		if parts := strings.Fields(line); len(parts) == 4 {
			key := parts[0] + " " + parts[1]
			if all[key] == nil {
				all[key] = map[string]string{}
			}
			all[key][parts[2]] = parts[3]
		}
	}
	return all
}

var (
	databaseField = regexp.MustCompile(`(?i)\.(\w*db_?(name|patterns)|\w*_db|database(Name)?)$|^(Database|\w+DatabaseRequest|(get|drop)_database_args)\.name$`)
	tableField    = regexp.MustCompile(`(?i)\.(\w*(tbl|table)_?(names?|patterns|namePattern)|tablesPattern|objectName|table)$|^drop_table\w*\.name$`)
	// unspecific are the fields whose names do not say what they hold.
	unspecific = regexp.MustCompile(`\.(success|pattern)$`)
	// notOurs name something in another system, or a table that the server makes up.
	notOurs = regexp.MustCompile(`remote_dbname|Index\.indexTableName`)
	// deepInSource is a path into the parts of a materialized view's source table that no server fills.
	deepInSource = regexp.MustCompile(`\.7\.1\.(16|21)\.`)
)

// The table is written by hand, and a name that it missed would pass a filter unseen.
func TestTheMethodTableAgreesWithEachVersionsOwnClasses(t *testing.T) {
	known := map[string]bool{}
	for _, version := range []string{rig.Hive2, rig.Hive3, rig.Hive4} {
		api := idlOf(t, version)
		for _, m := range hive.Methods() {
			if api[m.Name()+" exists"] == nil {
				continue
			}
			known[m.Name()] = true
			checkShape(t, version+" "+m.Name()+" args", slices.Concat(m.Args, m.Patterns), api[m.Name()+" args"])
			if m.Name() != "get_next_notification" { // events are renamed whole
				checkShape(t, version+" "+m.Name()+" result", m.Reply, api[m.Name()+" result"])
			}
			for path, exception := range api[m.Name()+" result"] {
				slot, err := strconv.Atoi(path)
				if err != nil || slot == 0 || version == rig.Hive2 && m.Name() == "get_partition_names" {
					continue
				}
				if slot > len(m.Throws()) || string(m.Throws()[slot-1]) != exception {
					t.Errorf("%s %s has %s in field %d, and the table has %v", version, m.Name(), exception, slot, m.Throws())
				}
			}
		}
	}
	for _, m := range hive.Methods() {
		if inherited := []string{"getStatus", "getName", "getVersion", "aliveSince"}; !known[m.Name()] && !slices.Contains(inherited, m.Name()) {
			t.Errorf("no version has %s", m.Name())
		}
	}
}

func checkShape(t *testing.T, what string, shape hive.Shape, fields map[string]string) {
	t.Helper()
	unclaimed := maps.Clone(fields)
	for _, spot := range shape {
		for id, want := range map[int16]*regexp.Regexp{spot.Database: databaseField, spot.Table: tableField} {
			path := strings.ReplaceAll(strings.Trim(fmt.Sprint(append(slices.Clip(spot.Path), id)), "[]"), " ", ".")
			if name, ok := fields[path]; ok && !want.MatchString(name) && !unspecific.MatchString(name) {
				t.Errorf("%s: the table takes %s, which is %s, for a name", what, path, name)
			}
			delete(unclaimed, path)
		}
	}
	for path, name := range unclaimed {
		if (databaseField.MatchString(name) || tableField.MatchString(name)) && !notOurs.MatchString(name) && !deepInSource.MatchString(path) {
			t.Errorf("%s: the table misses %s, which is %s", what, path, name)
		}
	}
}
