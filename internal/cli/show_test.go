package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func addOrders(t *testing.T, url string) {
	wantReply(t, "POST", url+"/v1/lake/namespaces", `{"namespace": ["sales"]}`, 200, "")
	for _, name := range []string{"orders", "odd.name"} {
		wantReply(t, "POST", url+"/v1/lake/namespaces/sales/tables", `{"name": "`+name+`", "schema": {"type": "struct", "fields": []}}`, 200, "")
	}
}

func TestASearchThatMeetsAnOutageFailsAndPrintsTheRest(t *testing.T) {
	addOrders(t, serveBesideAnOutage(t))
	wantRun(t, "search ORDER", exitFailure, "table  lake.sales.orders", "hive could not be searched: ")
	wantRun(t, "search order --json", exitFailure, `"name": "lake.sales.orders"`, `"name": "hive"`)
	wantRun(t, "search d --in lake --limit 1", exitOK, "There may be more: these are the closest 1 of 2 matches.")
	wantRun(t, "search absent --in lake", exitOK, "No name matches.")
	wantRun(t, "search order --in lake.", exitUsage, "--in: ")
	wantRun(t, "ls hive", exitFailure, "unavailable")
	wantRun(t, "show hive.sales.orders", exitFailure, "unavailable")
	wantRun(t, `show lake.sales."odd.name"`, exitOK, "the main branch has no snapshot")
}

func TestLsFollowsPagesAndPrintsNoneIfOneFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case !query.Has("after"):
			fmt.Fprint(w, `{"objects": [{"kind": "table", "name": "first"}], "next": "table:a&b"}`)
		case query.Get("name") == "whole" && query.Get("after") == "table:a&b":
			fmt.Fprint(w, `{"objects": [{"kind": "view", "name": "second"}]}`)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	wantRun(t, "ls whole --server "+server.URL, exitOK, "table  first\nview   second\n")
	var out strings.Builder
	if status := Run(t.Context(), []string{"ls", "broken", "--server", server.URL}, &out, io.Discard); status != exitFailure || out.Len() > 0 {
		t.Errorf("status %d, and the output %q", status, &out)
	}
}

func TestNamesAreCompleted(t *testing.T) {
	addOrders(t, serveBesideAnOutage(t))
	for args, want := range map[string]string{
		"show l":                       "lake\tcatalog\n:6\n", // no files, and no space
		"ls lake.":                     "lake.sales\tnamespace\n:6\n",
		"expire lake.sales.or":         "lake.sales.orders\ttable\n:4\n",
		`show lake.sales."odd.n`:       "lake.sales.\"odd.name\"\ttable\n:4\n",
		`undrop x --as lake."sales".o`: "lake.\"sales\".orders\ttable\n:4\n",
		"show lake.sales.orders.":      ":4\n",
		"show lake.sales.orders l":     ":4\n",
		"show hive.":                   ":4\n",
	} {
		var out strings.Builder
		if Run(t.Context(), strings.Fields("__complete "+args), &out, io.Discard); out.String() != want {
			t.Errorf("%s: got %q, want %q", args, &out, want)
		}
	}
}

func TestShowPrintsEachPartOfATable(t *testing.T) {
	at := time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)
	totals := admin.Totals{Records: new(int64(12000)), DataFiles: new(int64(3)), Bytes: new(int64(3 << 20))}
	var out strings.Builder
	err := printDescription(&out, admin.Table{
		Entry: admin.Entry{Object: admin.Object{Name: "lake.sales.orders", ID: "5f0c"}, Kind: "table"}, FormatVersion: 2, Location: "s3://bucket/orders", UpdatedAt: at,
		Columns: []admin.Column{
			{ID: 1, Name: "id", Type: "long", Required: true, Identifier: true, Doc: "the key"},
			{ID: 2, Name: "tags", Type: "list", Fields: []admin.Column{{ID: 3, Name: "element", Type: "string"}}},
		},
		Partitioning: []admin.PartitionField{{Transform: "bucket[16]", Column: "id"}},
		SortOrder:    []admin.SortField{{Transform: "identity", Column: "id", Direction: "asc", NullOrder: "nulls-first"}},
		Properties:   map[string]string{"note": "\x1b[2J"}, Refs: []admin.Ref{{Name: "main", Type: "branch", SnapshotID: 72}},
		CurrentSnapshotID: new(int64(72)), Size: totals, SnapshotCount: 3,
		Snapshots: []admin.Snapshot{{ID: 71, CreatedAt: at}, {ID: 72, ParentID: new(int64(71)), CreatedAt: at, Operation: "append", Totals: totals}},
	})
	const want = `Name          lake.sales.orders
Kind          table, format 2
ID            5f0c
Location      s3://bucket/orders
Updated       2026-03-01T09:30:00Z
Partitioning  bucket(16, id)
Sort order    id asc nulls first
Size          3.0 MiB, 12000 records, 3 data files

COLUMN     TYPE    REQUIRED   ID  COMMENT
id         long    yes (key)  1   the key
tags       list    no         2
  element  string  no         3

PROPERTY  VALUE
note      "\x1b[2J"

REF   TYPE    SNAPSHOT
main  branch  72

SNAPSHOT  PARENT  CREATED               OPERATION  RECORDS  FILES  SIZE
72        71      2026-03-01T09:30:00Z  append     12,000   3      3.0 MiB
71        -       2026-03-01T09:30:00Z  -          -        -      -
... and 1 older snapshot: add --snapshots 3 to list all.
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and:\n%s\nwant:\n%s", err, &out, want)
	}
}
