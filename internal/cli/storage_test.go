package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/credential/credentialtest"
)

// storage runs "lakegate storage", and checks its exit status.
func storage(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, log bytes.Buffer
	if got := Run(t.Context(), append([]string{"storage"}, args...), &out, &log); got != status {
		t.Errorf("storage %q exited with %d, want %d\n%s%s", args, got, status, &out, &log)
	}
	return out.String(), log.String()
}

// inFolder runs the test in a new folder with these files, each holding its name.
func inFolder(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range names {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// fakeGCS returns a flag that puts gs://b/ on a server.
func fakeGCS(t *testing.T, store http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(store)
	t.Cleanup(server.Close)
	return "--config=" + credentialtest.File(t, fmt.Sprintf(`storage: [{prefix: "gs://b/", endpoint: %q, credentials: anonymous}]`, server.URL))
}

// listed returns what "ls --json" gives, without the folder dir.
func listed(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, _ := storage(t, exitOK, append([]string{"ls", "--json"}, args...)...)
	var objects []objectJSON
	if err := json.Unmarshal([]byte(out), &objects); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	var names []string
	for _, o := range objects {
		names = append(names, strings.TrimPrefix(o.Location, dir+"/"))
	}
	return strings.Join(names, " ")
}

func TestStorageLsAndStat(t *testing.T) {
	dir := inFolder(t, "t/a", "t/d/b")
	for args, want := range map[string]string{"t": "t/a t/d/", "-r t": "t/a t/d/b", "t/a": "t/a", "none": ""} {
		if got := listed(t, dir, strings.Fields(args)...); got != want {
			t.Errorf("ls %s = %q, want %q", args, got, want)
		}
	}
	out, _ := storage(t, exitOK, "stat", "t/d/b")
	wantText(t, out, "size      5 ")
	storage(t, exitFailure, "stat", "none")
}

func TestStorageUsageErrors(t *testing.T) {
	inFolder(t, "t/a")
	for _, args := range [][]string{
		{},
		{"mv"},
		{"ls"},
		{"cp", "t/a"},
		{"ls", "s3://b/"},
		{"ls", "s3:/b"},
		{"ls", "file:///a/../b"},
		{"cp", "t/a", "-", "--json"},
		{"cp", "-", "t/"},
		{"rm", "-r", ""},
		{"rm", "-r", "/"},
		{"rm", "--older-than", "1d", "t/a"},
		{"rm", "-r", "--older-than", "soon", "t"},
	} {
		storage(t, exitUsage, args...)
	}
}

func TestStorageRmDeletesAFolderOnlyWithApply(t *testing.T) {
	dir := inFolder(t, "t/new", "t/d/old", "t2/a")
	if err := os.Chtimes("t/d/old", time.Time{}, time.Now().Add(-48*time.Hour)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args        string
		status      int
		says, stays string
	}{
		{"t", exitFailure, "add -r", "t/d/old t/new t2/a"},
		{"none", exitFailure, "none", "t/d/old t/new t2/a"},
		{"-r t", exitOK, "would delete 2 objects (12 B); add --apply", "t/d/old t/new t2/a"},
		{"-r t --older-than 1d --apply", exitOK, "deleted 1 object (7 B), sparing 1 newer", "t/new t2/a"},
		{"-r t --apply --json", exitOK, `"deleted": 1`, "t2/a"},
		{"t2/a", exitOK, "deleted 1 object", ""},
	} {
		out, log := storage(t, step.status, append([]string{"rm"}, strings.Fields(step.args)...)...)
		wantText(t, out+log, step.says)
		if got := listed(t, dir, "-r", "."); got != step.stays {
			t.Errorf("after rm %s there is %q, want %q", step.args, got, step.stays)
		}
	}
}

func TestStorageRmDoesNotLookThroughALink(t *testing.T) {
	dir := inFolder(t, "t/a")
	if err := os.Symlink("t", "link"); err != nil {
		t.Fatal(err)
	}
	storage(t, exitFailure, "rm", "-r", "--apply", "link/")
	storage(t, exitOK, "rm", "link")
	if got := listed(t, dir, "-r", "."); got != "t/a" {
		t.Errorf("there is %q, want t/a", got)
	}
}

func TestStorageRmClaimsNoDeleteThatItDidNotMake(t *testing.T) {
	dir := inFolder(t, "t/a")
	if err := os.Symlink("t", "link"); err != nil {
		t.Fatal(err)
	}
	storage(t, exitFailure, "rm", "t/a/")
	storage(t, exitOK, "rm", "link/")
	if got := listed(t, dir, "-r", "."); got != "t/a" {
		t.Errorf("there is %q, want t/a", got)
	}
}

func TestStorageRmResolvesDotsAsTheSystemDoes(t *testing.T) {
	dir := inFolder(t, "t/keep", "deep/t/a", "deep/t/b", "deep/work/c")
	if err := os.Symlink("deep/work", "link"); err != nil {
		t.Fatal(err)
	}
	storage(t, exitOK, "rm", "link/../t/a")
	storage(t, exitUsage, "rm", "-r", "--apply", "none/../t")
	t.Chdir(filepath.Join(dir, "link"))
	storage(t, exitOK, "rm", "-r", "--apply", "../t")
	if got, want := listed(t, dir, "-r", dir), "deep/work/c link t/keep"; got != want {
		t.Errorf("there is %q, want %q", got, want)
	}
}

func TestStorageRmReportsEachFailedKey(t *testing.T) {
	config := fakeGCS(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprint(w, `{"kind": "storage#objects", "items": [{"name": "held1"}, {"name": "free"}, {"name": "held2"}]}`)
		} else if strings.Contains(r.URL.Path, "held") {
			http.Error(w, "on hold", http.StatusForbidden)
		}
	})
	out, log := storage(t, exitFailure, "rm", "-r", "--apply", "gs://b", config)
	wantText(t, out, "deleted 1 object (0 B); 2 failed")
	wantText(t, log, `"gs://b/held1": on hold`, `"gs://b/held2": on hold`)

	out, _ = storage(t, exitFailure, "rm", "-r", "--apply", "--json", "gs://b", config)
	var result removal
	if err := json.Unmarshal([]byte(out), &result); err != nil || len(result.Failures) != 2 || result.Error == "" {
		t.Errorf("%v in %s", err, out)
	}
}

func TestStorageListingThatBreaksOffIsNotJSON(t *testing.T) {
	config := fakeGCS(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("pageToken") != "" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprint(w, `{"kind": "storage#objects", "items": [{"name": "a"}, {"name": "b"}], "nextPageToken": "more"}`)
	})
	if out, _ := storage(t, exitFailure, "ls", "--json", "gs://b", config); json.Valid([]byte(out)) || !strings.Contains(out, "gs://b/a") {
		t.Errorf("printed %s", out)
	}
}

func TestStorageLsOfAnObjectThatCannotBeSeenIsNotEmpty(t *testing.T) {
	config := fakeGCS(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/o") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprint(w, `{"kind": "storage#objects"}`)
	})
	_, log := storage(t, exitFailure, "ls", "gs://b/a", config)
	wantText(t, log, "HTTP 403")
	storage(t, exitOK, "ls", "gs://b/a/", config)
	storage(t, exitOK, "ls", "gs://b", config)
}

func TestStorageCp(t *testing.T) {
	dir := inFolder(t, "a", "d/b")
	for _, target := range []string{"copy", "d", "new/"} {
		storage(t, exitOK, "cp", "a", target)
	}
	storage(t, exitFailure, "cp", "d", "folder")
	storage(t, exitFailure, "cp", "none", "a")
	if got, want := listed(t, dir, "-r", "."), "a copy d/a d/b new/a"; got != want {
		t.Errorf("there is %q, want %q", got, want)
	}
	if out, _ := storage(t, exitOK, "cp", "new/a", "-"); out != "a" {
		t.Errorf("the copy holds %q", out)
	}
}

func TestStorageCpLeavesNoHalfFile(t *testing.T) {
	inFolder(t, "old")
	config := fakeGCS(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			http.Error(w, "no more", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(20<<20))
		_, _ = w.Write(make([]byte, 9<<20)) // more than one part
	})
	_, log := storage(t, exitFailure, "cp", "gs://b/big", "old", config)
	wantText(t, log, "no more")
	entries, _ := os.ReadDir(".")
	if content, err := os.ReadFile("old"); string(content) != "old" || len(entries) != 1 {
		t.Errorf("the folder holds %v, and the target %d bytes: %v", entries, len(content), err)
	}
}

func TestStorageCannotGarbleATerminal(t *testing.T) {
	const name = "t/a\x1b[2J\r\n\u009b\u202e\xff"
	inFolder(t, name)
	config := fakeGCS(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "\x1b[2J", http.StatusForbidden) })
	for _, c := range []struct {
		status int
		args   []string
	}{
		{exitOK, []string{"ls", "t"}},
		{exitOK, []string{"stat", name}},
		{exitOK, []string{"rm", "-r", "t"}},
		{exitOK, []string{"cp", name, "u/"}},
		{exitFailure, []string{"stat", name + "2"}},
		{exitFailure, []string{"ls", "gs://b", config}},
	} {
		out, log := storage(t, c.status, c.args...)
		if text := out + log; strings.ContainsAny(text, "\x1b\r\u009b\u202e\uFFFD") || !strings.Contains(text, `\x1b[2J`) {
			t.Errorf("%q printed %q", c.args, text)
		}
	}
}

func TestStorageInfo(t *testing.T) {
	config := fakeGCS(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"name": "b", "lifecycle": {"rule": [{"action": {"type": "Delete"}, "condition": {"age": 30, "matchesPrefix": ["tmp/"]}}]}}`)
	})
	out, _ := storage(t, exitOK, "info", "gs://b/t", config)
	wantText(t, out, "anonymous", "versioning  off", "tmp/: deletes objects after 30 days")
	out, _ = storage(t, exitOK, "info", "--json", t.TempDir())
	wantText(t, out, `"versioning": "not supported"`, `"expiry": "not supported"`)
}

func TestStorageInfoMasksSecrets(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, "<Error><Code>Denied</Code><Message>%v %v</Message></Error>", r.Header, r.Form)
	}
	server := credentialtest.Start(t, echo, echo)
	const role = `role_arn: "arn:aws:iam::123456789012:role/r"`
	for _, c := range []struct {
		status       int
		prefix, keys string
	}{
		{exitFailure, "s3://b", "path_style: true, access_key_id: MARKER1, secret_access_key: MARKER2, session_token: MARKER3"},
		{exitFailure, "s3://b", "path_style: true, access_key_id: MARKER1, secret_access_key: MARKER2, external_id: MARKER3, " + role},
		{exitFailure, "s3://b", "path_style: true, web_identity_token: MARKER, " + role},
		{exitOK, "abfss://c@a", "account_key: MARKERxx"},
		{exitOK, "abfss://c@a", `sas_token: "sig=MARKER"`},
		{exitOK, "abfss://c@a", fmt.Sprintf("tenant_id: %s, client_id: c, client_secret: MARKER, authority_host: %q", credentialtest.Tenant, server.URL)},
		{exitFailure, "gs://b", "service_account_key: MARKER"},
	} {
		config := credentialtest.File(t, fmt.Sprintf("log: {level: debug}\nstorage: [{prefix: %q, endpoint: %q, ca_file: %q, %s}]", c.prefix, server.URL, server.CAFile, c.keys))
		for _, format := range []string{"--json=false", "--json"} {
			t.Run(c.prefix, func(t *testing.T) {
				t.Parallel()
				if out, log := storage(t, c.status, "info", c.prefix, "--config", config, format); strings.Contains(out+log, "MARKER") || !strings.Contains(out, "***") {
					t.Errorf("printed:\n%s%s", out, log)
				}
			})
		}
	}
}
