//go:build interop

// Package recycle compares the recycler with Spark's maintenance procedures: what each picks, and how fast.
package recycle

import (
	"bytes"
	"net/http"
	"os/exec"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/interop/rig"
)

// gateway is a running lakegate, as an operator and a REST client see it.
type gateway struct{ *rig.Server }

// report is what orphans, expire and check print about one table.
type report struct {
	State  string `json:"state"`
	Reason string `json:"reason"`
	Files  []struct {
		Location string `json:"location"`
		Size     int64  `json:"size"`
		Outcome  string `json:"outcome"`
	} `json:"files"`
}

// command prepares a client command that prints JSON.
func (g gateway) command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), rig.Binary(t), append(args, "--server", g.URL, "--json")...)
}

// try runs a command on one table, and returns its report and exit status.
func (g gateway) try(t testing.TB, args ...string) (report, int) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := g.command(t, args...)
	cmd.Stderr = &stderr
	stdout, exit := cmd.Output()
	var printed struct {
		Tables []report `json:"tables"`
	}
	if err := json.Unmarshal(stdout, &printed); err != nil || len(printed.Tables) != 1 {
		t.Fatalf("lakegate %q: %v; want a report on one table, got (%v)\n%s%s", args, exit, err, stdout, &stderr)
	}
	return printed.Tables[0], cmd.ProcessState.ExitCode()
}

// run is try for a command that must succeed.
func (g gateway) run(t testing.TB, args ...string) report {
	t.Helper()
	r, status := g.try(t, args...)
	if status != 0 || r.State != "done" {
		t.Fatalf("lakegate %q: exit status %d, %+v", args, status, r)
	}
	return r
}

// rest posts body to a path under /v1, or gets that path if body is nil, and returns the reply.
func (g gateway) rest(t testing.TB, path string, body any) []byte {
	t.Helper()
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		content, err = json.Marshal(body)
		must(t, err)
		method = http.MethodPost
	}
	return []byte(rig.Caller{URL: g.URL}.Want(t, method+" /v1/"+path, string(content), http.StatusOK))
}

// createNamespace creates db, which holds every table.
func (g gateway) createNamespace(t testing.TB, catalog string) {
	t.Helper()
	g.rest(t, catalog+"/namespaces", map[string]any{"namespace": []string{"db"}})
}

// register points the table db.name at a metadata file, whether or not the table exists.
func (g gateway) register(t testing.TB, catalog, name, metadata string) {
	t.Helper()
	g.rest(t, catalog+"/namespaces/db/register", map[string]any{"name": name, "metadata-location": metadata, "overwrite": true})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
