package hms

import (
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

func TestOnlyAnAlterBuiltOnTheCurrentPointerPasses(t *testing.T) {
	at := func(name, location, previous string) hive.Table {
		params := map[string]string{paramType: typeTable, paramLocation: location, paramPrevious: previous}
		return hive.NewTable(hive.TableName{Database: "db", Table: name}, hive.ExternalTable, "", time.Time{}).WithParameters(params)
	}
	// Java deletes its file on the first, so that is for a write that surely has not landed.
	const failed, stale = "The table has been modified. The parameter value for key 'metadata_location' is 'v2'", "the alter is stale"
	const create = "nothing"
	current, plain := at("t", "v2", "v1"), at("t", "", "")
	for name, c := range map[string]struct {
		current, sent  hive.Table
		expected, want string
	}{
		"a commit":                     {current, at("t", "v3", "v2"), "", "commit"},
		"a commit with a condition":    {current, at("t", "v3", ""), "v2", "commit"},
		"new statistics":               {current, current, "", "amend"},
		"a rename":                     {current, at("U", "v2", "v1"), "", "rename"},
		"another spelling":             {current, at("T", "v2", "v1"), "", "amend"},
		"a conversion":                 {plain, at("t", "v0", ""), "", "commit"},
		"an old copy":                  {current, at("t", "v1", "v0"), "", stale},
		"an old copy, renamed":         {current, at("u", "v1", "v0"), "", stale},
		"a copy from before Iceberg":   {current, plain, "", stale},
		"a commit that lost a race":    {current, at("t", "v2b", "v1"), "", failed},
		"a condition that fails":       {current, at("t", "v3", "v2"), "v1", failed},
		"a resent commit":              {current, current, "v1", "a duplicate"},
		"one that was built upon":      {current, at("t", "v1", "v0"), "v0", "a duplicate"},
		"a resent create":              {current, at("t", "v1", ""), create, "a duplicate"},
		"another create":               {current, at("t", "w0", ""), create, "already exists"},
		"the pointer's removal":        {current, plain, "v2", "no Iceberg table"},
		"a commit and a rename in one": {current, at("u", "v3", "v2"), "", "cannot both"},
	} {
		method, _ := hive.LookUp("alter_table")
		w, _ := hive.Call{Method: method, Args: wire.Args(wire.String("db"), wire.String("t"), wire.Struct(c.sent))}.AsTableWrite()
		if c.expected == create {
			method, _ = hive.LookUp("create_table")
			w, _ = hive.Call{Method: method, Args: wire.Args(wire.Struct(c.sent))}.AsTableWrite()
		} else if c.expected != "" {
			w, _ = w.Expecting(paramLocation, c.expected).AsTableWrite()
		}
		planned, err := (&forwarded{TableWrite: w, next: entryOf(c.sent)}).plan(entryOf(c.current))
		if err == nil && string(planned.Action) != c.want || err != nil && (!strings.Contains(c.want, " ") || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s got %q and %v, want %q", name, planned.Action, err, c.want)
		}
	}
}
