//go:build interop

package reload

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

func TestAHangUpReopensTheAuditLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	gate := rig.Lakegate(t, fmt.Sprintf("audit: {path: %q}", path))
	caller := rig.Caller{URL: gate.URL}
	caller.Want(t, "POST /v1/lake/namespaces", `{"namespace": ["before"]}`, http.StatusOK)
	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}

	gate.HangUp()
	rig.Await(t, "the audit log is reopened", func() bool { return strings.Contains(gate.Log(), "reopened the audit log") })
	caller.Want(t, "POST /v1/lake/namespaces", `{"namespace": ["after"]}`, http.StatusOK)
	if lines, err := os.ReadFile(path); strings.Count(string(lines), "\n") != 1 || !strings.Contains(string(lines), "lake.after") {
		t.Errorf("the new file holds %q, %v", lines, err)
	}
}
