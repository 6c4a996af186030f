package cli

import (
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/state"
)

func TestCommitsListsAndCloses(t *testing.T) {
	data := t.TempDir()
	db, err := state.Open(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	earlier := committest.Ledger(t, db)
	for id, s := range map[string]ledger.State{"e1": ledger.Abandoned, "e2": ledger.Open} {
		earlier.Save(t.Context(), ledger.Entry{
			ID: id, Catalog: "hive", State: s, Evidence: "no \x1b[2J answer", Created: time.Now().Add(-time.Hour),
			Details: ledger.Details{Operation: "commit", Names: []string{"sales.orders"}, Files: []string{"s3://b/next.json"}},
		})
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	url, _ := serve(t, "--data", data)
	t.Setenv("LAKEGATE_SERVER", url)
	wantReply(t, "GET", url+"/metrics", "", 200, `lakegate_commits_in_doubt{state="abandoned"} 1`)

	for _, tc := range []struct {
		args   string
		status int
		output []string
	}{
		{"commits", exitOK, []string{"e1  abandoned  1h0m", "sales.orders", `"no \x1b[2J answer"`}},
		{"commits --json", exitOK, []string{`"state": "open"`, `"s3://b/next.json"`, `"age_seconds": 36`}},
		{"commits close e2", exitFailure, []string{"is open, and only an abandoned one"}},
		{"commits close a/b", exitFailure, []string{`no entry "a/b"`}},
		{"commits close e1", exitOK, []string{"e1  closed"}},
		{"commits close e1 --json", exitOK, []string{`"state": "closed"`}},
		{"commits close", exitUsage, []string{"--help"}},
		{"commits --server localhost:1", exitUsage, []string{"want a URL"}},
		{"commits --server " + url + "/elsewhere", exitFailure, []string{"no endpoint"}},
	} {
		wantRun(t, tc.args, tc.status, tc.output...)
	}
}
