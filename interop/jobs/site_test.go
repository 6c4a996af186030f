//go:build interop

// Package jobs runs the recycler's jobs in real processes, which it kills, and on each kind of source.
package jobs

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/recycle/jobs/jobstest"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/interop/rig"
)

// gateway is a running lakegate with the catalog lake.
type gateway struct {
	*rig.Server
	jobstest.Catalog
}

// start starts a gateway. FOLDER in its configuration stands for folder.
func start(t *testing.T, folder string, config ...string) gateway {
	server := rig.Lakegate(t, strings.ReplaceAll(strings.Join(config, "\n"), "FOLDER", folder))
	return gateway{server, jobstest.Catalog{URL: server.URL + "/v1/lake", Folder: folder}}
}

func (g gateway) command(t *testing.T, args string) *exec.Cmd {
	return exec.CommandContext(t.Context(), rig.Binary(t), append(strings.Fields(args), "--server", g.Server.URL)...)
}

// background starts a command. wait returns its output and its exit status.
func (g gateway) background(t *testing.T, args string) (cmd *exec.Cmd, wait func() (string, int)) {
	t.Helper()
	var output bytes.Buffer
	cmd = g.command(t, args)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, func() (string, int) {
		_ = cmd.Wait() // the status says it
		return output.String(), cmd.ProcessState.ExitCode()
	}
}

// want runs a command, and checks its exit status and a part of its output.
func (g gateway) want(t *testing.T, args string, status int, part string) string {
	t.Helper()
	_, wait := g.background(t, args)
	return wantEnd(t, wait, status, part)
}

func wantEnd(t *testing.T, wait func() (string, int), status int, part string) string {
	t.Helper()
	output, got := wait()
	if got != status || !strings.Contains(output, part) {
		t.Fatalf("got status %d and\n%.2000s\nwant %d and %q", got, output, status, part)
	}
	return output
}

func read[T any](t *testing.T, g gateway, args string) (printed T) {
	t.Helper()
	if err := json.Unmarshal([]byte(g.want(t, args+" --json", 0, "")), &printed); err != nil {
		t.Fatal(err)
	}
	return printed
}

func (g gateway) newestJob(t *testing.T) jobs.Job {
	t.Helper()
	return read[admin.Jobs](t, g, "jobs").Jobs[0]
}

type record struct {
	Tables []struct {
		jobs.Task
		Record []jobs.File `json:"files"`
	} `json:"tables"`
}

// finish waits for a job to go well, and checks that its record names each of the files, which are gone.
func (g gateway) finish(t *testing.T, id string, files []string) record {
	t.Helper()
	rig.Await(t, "the job finishes", func() bool { return !g.newestJob(t).Finished.IsZero() })
	r := read[record](t, g, "jobs show --wait "+id)
	recorded := map[string]bool{}
	for _, table := range r.Tables {
		for _, f := range table.Record {
			recorded[f.Location] = recorded[f.Location] || f.Outcome == recycle.Deleted || f.Outcome == recycle.Deleting
		}
	}
	for _, f := range files {
		if !recorded[f] {
			t.Fatalf("%s is not among the %d files in the record", f, len(recorded))
		}
	}
	return r
}

// tables are several of one shape.
type tables []jobstest.Table

func (g gateway) addTables(t *testing.T, namespace string, n int, shape jobstest.Shape) (all tables) {
	g.AddNamespaces(t, namespace)
	for i := range n {
		all = append(all, g.AddTable(t, fmt.Sprint(namespace, ".t", i), shape))
	}
	return all
}

func (all tables) files(prefix string) (locations []string) {
	for _, table := range all {
		locations = append(locations, table.Files(prefix)...)
	}
	return locations
}

func (all tables) wantFiles(t *testing.T, prefix string, want int) {
	t.Helper()
	if got := len(all.files(prefix)); got != want {
		t.Fatalf("%d files are called %s*, want %d", got, prefix, want)
	}
}
