//go:build interop

package storage_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/interop/rig"
)

// TestEveryStore runs the real command on all three stores at once.
func TestEveryStore(t *testing.T) {
	s3, azure, gcs := rig.S3(t, s3Bucket), newAzureContainer(t, rig.Azurite(t)), startGCS(t)
	gcs.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "lake"})
	roots := map[string]string{"s3": "s3://" + s3Bucket + "/", "abfs": azure.prefix, "gs": "gs://lake/"}
	config := fmt.Sprintf(`
storage:
  - {prefix: %q, endpoint: %q, path_style: true, access_key_id: %q, secret_access_key: %q}
  - {prefix: %q, endpoint: %q, account_key: %q}
  - {prefix: %q, endpoint: %q, credentials: anonymous}
catalogs:
`, roots["s3"], s3.URL, s3.AccessKey, s3.SecretKey, roots["abfs"], azure.Endpoint, azure.Key, roots["gs"], gcs.URL())
	for name, root := range roots {
		config += fmt.Sprintf("  %s: {type: native, location: %q}\n", name, root+"warehouse")
	}
	file := credentialtest.File(t, config)
	storage := func(t *testing.T, args ...string) string {
		t.Helper()
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), rig.Binary(t), append([]string{"storage", "--config", file}, args...)...)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil || stderr.Len() > 0 {
			t.Fatalf("storage %q: %v\n%s", args, err, &stderr)
		}
		return string(out)
	}

	gate := rig.Lakegate(t, config)
	for name, root := range roots {
		t.Run("Table/"+name, func(t *testing.T) {
			location := createCommitAndLoad(t, gate, name)
			if !strings.HasPrefix(location, root+"warehouse/") || !strings.Contains(storage(t, "cp", location, "-"), "committed") {
				t.Errorf("the commit is not in %s", location)
			}
			rig.Caller{URL: gate.URL}.Want(t, "GET /metrics", "", http.StatusOK, `lakegate_storage_bytes_total{caller="serving",operation="get",store="`+name+"://")
		})
	}

	t.Run("CopyThroughAll", func(t *testing.T) {
		content, dir := make([]byte, 17<<20), t.TempDir()
		rand.Read(content)
		source := credentialtest.File(t, string(content))
		for _, folder := range []string{roots["s3"] + "copy/", roots["abfs"] + "copy/", roots["gs"] + "copy/", dir + "/"} {
			storage(t, "cp", source, folder)
			source = folder + filepath.Base(source)
		}
		if got, err := os.ReadFile(source); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%d bytes came back, and they differ: %v", len(got), err)
		}
		for _, root := range roots {
			storage(t, "info", root)
			if out := storage(t, "rm", "-r", "--apply", root+"copy"); out != "deleted 1 object (17 MiB)\n" {
				t.Errorf("rm on %s: %s", root, out)
			}
			if out := storage(t, "ls", "-r", root); strings.Contains(out, "copy/") || !strings.Contains(out, "warehouse/") {
				t.Errorf("after rm, ls on %s:\n%s", root, out)
			}
		}
	})
}

// createCommitAndLoad returns the location of the table's metadata.
func createCommitAndLoad(t *testing.T, gate *rig.Server, catalog string) string {
	caller := rig.Caller{URL: gate.URL + "/v1/" + catalog}
	caller.Want(t, "POST /namespaces", `{"namespace": ["db"]}`, http.StatusOK)
	caller.Want(t, "POST /namespaces/db/tables", `{"name": "t", "schema": {"type": "struct", "fields": [{"id": 1, "name": "a", "type": "int", "required": false}]}}`, http.StatusOK)
	caller.Want(t, "POST /namespaces/db/tables/t", `{"requirements": [], "updates": [{"action": "set-properties", "updates": {"state": "committed"}}]}`, http.StatusOK)
	gate.Stop() // so that the load comes from the store
	gate.Start()
	var table struct {
		Location string `json:"metadata-location"`
		Metadata struct{ Properties map[string]string }
	}
	if err := json.Unmarshal([]byte(caller.Want(t, "GET /namespaces/db/tables/t", "", http.StatusOK)), &table); err != nil || table.Metadata.Properties["state"] != "committed" {
		t.Errorf("loaded %+v, %v", table, err)
	}
	return table.Location
}
