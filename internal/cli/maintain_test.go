package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/recycle/jobs/jobstest"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/internal/server/gate"
)

// A site is a server with the catalog lake, which can be restarted with other settings.
type site struct {
	jobstest.Catalog
	t      *testing.T
	data   string
	server string
	stop   func()
}

func newSite(t *testing.T, lake, settings string) *site {
	s := &site{t: t, data: t.TempDir(), Catalog: jobstest.Catalog{Folder: t.TempDir()}, stop: func() {}}
	s.restart(lake, settings)
	return s
}

func (s *site) restart(lake, settings string) {
	s.stop()
	file := filepath.Join(s.data, "gate.yaml")
	text := fmt.Sprintf("commit: {lease: 500ms}\ncatalogs:\n  lake: {type: native, location: %s, %s}\n%s", s.Folder, lake, settings)
	writeFile(s.t, file, text)
	s.server, s.stop = serve(s.t, "--config", file, "--data", s.data)
	s.URL = s.server + "/v1/lake"
	s.t.Setenv("LAKEGATE_SERVER", s.server)
}

func (s *site) logIn(client string) {
	resp, err := http.PostForm(s.server+"/v1/oauth/tokens", url.Values{ //nolint:noctx // On loopback.
		"grant_type": {"client_credentials"}, "client_id": {client}, "client_secret": {client + "-secret"},
	})
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	var body gate.TokenBody
	if err := json.UnmarshalRead(resp.Body, &body); err != nil {
		s.t.Fatal(err)
	}
	s.Token = body.AccessToken
	s.t.Setenv("LAKEGATE_TOKEN", s.Token)
}

type printedJob struct {
	jobs.Job
	Tables []struct {
		jobs.Task
		Record []jobs.File `json:"files"`
	} `json:"tables"`
}

func (j printedJob) states() (text string) {
	for _, table := range j.Tables {
		text += fmt.Sprintf("%s %s; ", table.Name, table.State)
	}
	return text
}

func runJSON[T any](t *testing.T, args string) (printed T) {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := Run(t.Context(), strings.Fields(args+" --json"), &stdout, &stderr); status != exitOK {
		t.Fatalf("lakegate %s: status %d: %s%s", args, status, &stdout, &stderr)
	}
	if err := json.Unmarshal([]byte(stdout.String()), &printed); err != nil {
		t.Fatalf("lakegate %s: %v in %s", args, err, &stdout)
	}
	return printed
}

// awaitUnasked returns the jobs that the server starts by itself, once there are n and they have gone well.
func awaitUnasked(t *testing.T, n int) (finished []printedJob) {
	t.Helper()
	var list admin.Jobs
	for deadline := time.Now().Add(time.Minute); len(list.Jobs) < n; {
		if time.Now().After(deadline) {
			t.Fatalf("got %+v, want %d jobs", list.Jobs, n)
		}
		list = runJSON[admin.Jobs](t, "jobs")
	}
	for _, job := range list.Jobs {
		finished = append(finished, runJSON[printedJob](t, "jobs show --wait "+job.ID))
	}
	return finished
}

func wantFiles(t *testing.T, table jobstest.Table, prefix string, want int) {
	t.Helper()
	if got := len(table.Files(prefix)); got != want {
		t.Errorf("%s has %d files called %s*, want %d", filepath.Base(table.Folder), got, prefix, want)
	}
}

func TestOrphansReportsThenDeletesAndKeepsTheRecord(t *testing.T) {
	s := newSite(t, "", "")
	s.AddNamespaces(t, "db", "db.eu", "other")
	top := s.AddTable(t, "db.a", jobstest.Shape{Live: 2, Orphans: 2})
	nested := s.AddTable(t, "db.eu.b", jobstest.Shape{Live: 1, Orphans: 1001})
	apart := s.AddTable(t, "other.c", jobstest.Shape{Live: 1, Orphans: 1})

	wantRun(t, "orphans lake.db.a", exitOK, "would delete            3  "+top.Files("orphan")[0]+"  (", "lake.db.a: 2 files (6 B) would be deleted", "add --apply")
	wantRun(t, "orphans lake --older-than 11d", exitOK, "0 files (0 B) would be deleted, in 3 tables")
	wantFiles(t, top, "orphan", 2)

	job := runJSON[printedJob](t, "orphans lake.db --apply")
	wantText(t, job.states(), "lake.db.a done; lake.db.eu.b done; ")
	wantFiles(t, top, "orphan", 0)
	wantFiles(t, nested, "orphan", 0)
	wantFiles(t, apart, "orphan", 1)
	wantRun(t, "check lake", exitOK, "lake.db.a: whole", "0 problems, in 3 tables")

	s.restart("", "")
	if record := runJSON[printedJob](t, "jobs show "+job.ID).Tables[1].Record; len(record) != 1001 || record[1000].Outcome != "deleted" {
		t.Errorf("%d files are recorded, want 1001 deleted ones", len(record))
	}
	wantRun(t, "jobs", exitOK, job.ID+"  done", "orphans (report)", "1003")
	if list := runJSON[admin.Jobs](t, "jobs --limit 1").Jobs; len(list) != 1 || list[0].Operation != jobs.Check {
		t.Errorf("the newest job: got %+v", list)
	}
	wantRun(t, "jobs pause "+job.ID, exitFailure, "its state is done")
}

func TestExpireAndCheck(t *testing.T) {
	s := newSite(t, "", "")
	s.AddNamespaces(t, "db")
	table := s.AddTable(t, "db.t", jobstest.Shape{Live: 2})
	wantRun(t, "expire lake.db.t --keep 2", exitOK, "lake.db.t: 0 files")
	wantRun(t, "expire lake.db.t --older-than 11d", exitOK, "lake.db.t: 0 files")
	wantRun(t, "expire lake.db.t", exitOK, table.Files("old")[0], "1 snapshot would expire; 3 files", "add --apply")

	lost := table.Files("live")[0]
	if err := os.Remove(strings.TrimPrefix(lost, "file://")); err != nil {
		t.Fatal(err)
	}
	wantRun(t, "check lake.db.t", exitFailure, "missing                 3  "+lost, "the newest whole snapshot is 1", "1 of 1 table did not pass")

	wantFiles(t, table, "old", 1)
	wantRun(t, "expire lake.db.t --apply", exitOK, "1 snapshot expired; 3 files")
	wantFiles(t, table, "old", 0)
}

func TestOneTableThatStopsFailsTheCommandButNotTheOthers(t *testing.T) {
	s := newSite(t, "", "")
	s.AddNamespaces(t, "db")
	broken, sound := s.AddTable(t, "db.a", jobstest.Shape{Live: 1, Orphans: 1}), s.AddTable(t, "db.b", jobstest.Shape{Live: 1, Orphans: 1})
	if err := os.Remove(strings.TrimPrefix(broken.Files("snap-2")[0], "file://")); err != nil {
		t.Fatal(err)
	}
	wantRun(t, "orphans lake --apply", exitFailure, "lake.db.a: stopped: ", "snap-2", "1 of 2 tables stopped or failed")
	wantFiles(t, broken, "orphan", 1)
	wantFiles(t, sound, "orphan", 0)
}

func TestMistakenOrdersAreRefused(t *testing.T) {
	s := newSite(t, "", "")
	s.AddNamespaces(t, "db")
	wantRun(t, "orphans", exitUsage)
	wantRun(t, "orphans lake --older-than=", exitUsage, "such as 30s")
	wantRun(t, "orphans lake --older-than 1h", exitFailure, "under recycler.min_age, 24h")
	wantRun(t, "expire lake --keep 0", exitUsage, "at least 1")
	wantRun(t, "check lake.db.absent", exitFailure, "no namespace or Iceberg table is called lake.db.absent")
	wantRun(t, "check lake"+strings.Repeat(".a", 18), exitFailure, "no namespace or Iceberg table")
	wantRun(t, "check db.t", exitFailure, "one of lake")
	wantRun(t, "undrop lake.db", exitFailure, "lake.NAMESPACE.TABLE")
	wantRun(t, "undrop lake.db.t --as sea.db.t", exitFailure, "its own catalog")
	wantRun(t, "undrop lake.db.t --id=", exitUsage, "UUID")
	wantRun(t, "jobs show 7", exitFailure, `no job has the id "7"`)
	for path, want := range map[string]string{
		"orphans?name=lake&apply=true":          "no parameter",
		"expire/apply?name=lake&older_than=-1s": "want a duration",
		"expire/apply?name=lake&keep=0":         "at least 1",
		"expire/apply?name=lake&keep=x":         "whole number",
	} {
		wantReply(t, "POST", s.server+"/admin/v1/"+path, "", 400, want)
	}
	wantReply(t, "GET", s.server+"/admin/v1/jobs?before=%00", "", 400, "the id of a job")
	wantRun(t, "jobs", exitOK, "no jobs")
}

func TestDroppedTablesAreListedBroughtBackAndPurged(t *testing.T) {
	const renamed = "rename: {legacy: db}"
	s := newSite(t, renamed, "")
	s.AddNamespaces(t, "db", "db.eu")
	var tables []jobstest.Table
	for range 3 {
		tables = append(tables, s.AddTable(t, "db.t", jobstest.Shape{Live: 1}))
		s.Purge(t, "db.t")
	}
	wantRun(t, "ls --dropped", exitOK, "lake.db.t  "+tables[0].UUID+"  kept", "purged")
	wantRun(t, "ls lake.db.eu --dropped", exitOK, "No dropped table")
	wantRun(t, "undrop lake.db.t", exitOK, "Restored lake.db.t", tables[2].UUID)
	wantRun(t, "undrop lake.db.t", exitFailure, "already exists")
	wantRun(t, "undrop lake.db.t --id "+tables[0].UUID+" --as lake.db.first", exitOK, "Restored lake.db.first", tables[0].UUID)
	wantRun(t, "undrop lake.db.t --id "+tables[0].UUID, exitFailure, "no dropped table lake.db.t with the id")

	wantRun(t, "ls", exitOK, "catalog  lake\n")
	wantRun(t, "ls lake", exitOK, "namespace  lake.db\n")
	wantRun(t, "ls lake.db", exitOK, "namespace  lake.db.eu\ntable      lake.db.first\ntable      lake.db.t\n")
	wantRun(t, "ls lake.db.t --json", exitOK, `"kind": "table"`)
	wantRun(t, "ls lake.legacy", exitFailure, "no namespace")

	s.restart("rename: {newer: legacy}", "")
	wantRun(t, "ls --dropped", exitOK, "No dropped table") // its namespace's name is another's now

	s.restart(renamed, "recycler: {keep_dropped: 0s}")
	wantText(t, awaitUnasked(t, 1)[0].states(), "lake.db.t done")
	wantFiles(t, tables[1], "", 0)
	wantRun(t, "ls --dropped", exitOK, "No dropped table")
	wantRun(t, "check lake", exitOK, "in 2 tables")
}

func TestAnUndropKeepsItsSpellingAndTakesNoNameThatIsInUse(t *testing.T) {
	s := newSite(t, "name_case: insensitive", "")
	s.AddNamespaces(t, "db")
	s.AddTable(t, "db.Orders", jobstest.Shape{})
	s.Purge(t, "db.Orders")
	s.AddTable(t, "db.ORDERS", jobstest.Shape{})
	wantRun(t, "undrop lake.db.Orders", exitFailure, "already exists")

	s.Call(t, http.MethodDelete, "namespaces/db/tables/orders", "")
	first := runJSON[admin.DroppedTables](t, "ls --dropped").Tables[1]
	wantRun(t, "undrop lake.db.orders --id "+first.UUID, exitOK, "Restored")
	wantRun(t, "ls lake.db", exitOK, "table  lake.db.Orders\n")
}

func TestPoliciesRunOnceAndSpareWhatIsHiddenSwitchedOffOrReadOnly(t *testing.T) {
	s := newSite(t, "", "")
	s.AddNamespaces(t, "db", "secret")
	shape := jobstest.Shape{Live: 1, Orphans: 1}
	plain, hidden, dropped := s.AddTable(t, "db.plain", shape), s.AddTable(t, "secret.t", shape), s.AddTable(t, "secret.gone", shape)
	s.Purge(t, "secret.gone")
	shape.Properties = map[string]string{"lakegate.maintenance.enabled": "false"}
	off := s.AddTable(t, "db.off", shape)

	const policies, purging = "maintenance: {expire_every: 1h, orphans_every: 7d}, ", "recycler: {keep_dropped: 0s}"
	s.restart(policies+"read_only: true", purging)
	wantRun(t, "orphans lake --apply", exitFailure, "read_only")
	wantRun(t, "undrop lake.secret.gone", exitFailure, "read_only")
	wantRun(t, "jobs", exitOK, "no jobs")

	for range 2 {
		s.restart(policies+"exclude_databases: [secret]", purging)
		for _, job := range awaitUnasked(t, 2) {
			if got := job.states(); got != "lake.db.off skipped; lake.db.plain done; " {
				t.Errorf("%s: %s", job.Operation, got)
			}
		}
	}
	wantRun(t, "orphans lake.secret.t --apply", exitFailure, "no namespace or Iceberg table")
	wantRun(t, "ls --dropped", exitOK, "No dropped table")
	wantRun(t, "undrop lake.secret.gone --as lake.db.found", exitFailure, "no dropped table")
	if got := runJSON[admin.Jobs](t, "jobs").Jobs; len(got) != 2 {
		t.Errorf("got %+v, want one job of each policy", got)
	}
	for table, want := range map[jobstest.Table]int{plain: 0, hidden: 2, dropped: 2, off: 2} {
		wantFiles(t, table, "o", want) // old and orphan
	}
	wantRun(t, "orphans lake.db.off --apply", exitOK, "1 file (3 B) deleted")
}

func TestAReaderMayOnlyReportOnWhatTheyMayRead(t *testing.T) {
	s := newSite(t, "", `auth:
  clients: {root: {secret: root-secret}, ann: {secret: ann-secret}}
  grants: [{to: root, allow: admin, on: "*"}, {to: ann, allow: read, on: lake.db.open}, {to: ann, allow: admin, on: lake.db.hers}]`)
	s.logIn("root")
	s.AddNamespaces(t, "db")
	for _, name := range []string{"db.open", "db.shut", "db.shut2", "db.hers"} {
		s.AddTable(t, name, jobstest.Shape{Live: 1, Orphans: 1})
	}
	s.Purge(t, "db.shut2")
	s.Purge(t, "db.hers")
	whole, one := runJSON[printedJob](t, "check lake"), runJSON[printedJob](t, "check lake.db.open")

	s.logIn("ann")
	own := runJSON[printedJob](t, "orphans lake.db.open")
	for _, denied := range []string{
		"orphans lake.db.open --apply", "expire lake.db.open --apply", "check lake.db", "ls lake.db.shut", "undrop lake.db.shut2",
		"undrop lake.db.hers --as lake.db.x", "jobs show " + whole.ID, "jobs pause " + own.ID, "jobs cancel " + one.ID,
	} {
		wantRun(t, denied, exitFailure, "is denied")
	}
	wantRun(t, "jobs cancel "+own.ID, exitFailure, "its state is done")
	for _, listing := range []string{"jobs", "ls lake.db", "ls --dropped"} {
		got := fmt.Sprint(runJSON[any](t, listing))
		if !strings.Contains(got, "lake.db.") || strings.Contains(got, "shut") || strings.Contains(got, whole.ID) {
			t.Errorf("%s shows %s", listing, got)
		}
	}
	wantRun(t, "undrop lake.db.hers", exitOK, "Restored")
}

func TestAnInterruptCancelsAReportAndLeavesADeleteRunning(t *testing.T) {
	for args, want := range map[string]string{"": "the job is cancelled", "--apply": "lakegate jobs cancel J"} {
		ctx, interrupt := context.WithCancelCause(t.Context())
		cancels := make(chan struct{}, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				interrupt(errors.New("a signal"))
			} else if strings.HasSuffix(r.URL.Path, "/jobs/J/cancel") {
				cancels <- struct{}{}
			}
			fmt.Fprintf(w, `{"id": "J", "apply": %v}`, args != "")
		}))
		var output strings.Builder
		status := Run(ctx, strings.Fields("orphans lake --server "+server.URL+" "+args), &output, &output)
		server.Close()
		if wantText(t, output.String(), want); status != exitFailure || (len(cancels) == 1) != (args == "") {
			t.Errorf("%q: status %d after %d cancels", args, status, len(cancels))
		}
	}
}

func TestTheBarCountsPartOfATable(t *testing.T) {
	job := admin.Job{Job: jobs.Job{Tasks: 2, Ended: 1}, Running: []jobs.Task{{Progress: jobs.Progress{Step: "deleting", Done: 5, Total: 10}}}}
	wantText(t, progressOf(job), "[###############     ] 1/2 tables, deleting 5/10")
}

func TestATableThatIsDoneShowsItsRemark(t *testing.T) {
	task := jobs.Task{Result: jobs.Result{State: jobs.Done, Reason: "a Flink job keeps snapshot 1"}}
	wantText(t, describeTask(jobs.Job{}, task), "would be deleted; a Flink job keeps snapshot 1")
}
