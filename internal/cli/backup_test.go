package cli

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/backup"
)

func TestBackupReplacesAFileOnlyByAWholeBackup(t *testing.T) {
	var made strings.Builder
	if w, err := backup.NewWriter(&made, 1, time.Now()); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	whole, older := made.String(), `{"lakegate_backup":1,"schema":1}`+"\n"

	for name, c := range map[string]struct{ before, sent, says, after string }{
		"whole":        {older, whole, "Wrote ", whole},
		"cut short":    {older, whole[:len(whole)-2], "cut short", older},
		"a stranger":   {older, "<html>\n", "not a backup", older},
		"another file": {"listen: :8181\n", whole, "name another file", "listen: :8181\n"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.sent) }))
			defer server.Close()
			file := filepath.Join(t.TempDir(), "backup")
			if err := os.WriteFile(file, []byte(c.before), 0o644); err != nil {
				t.Fatal(err)
			}
			var out bytes.Buffer
			saved := Run(t.Context(), []string{"backup", file, "--server", server.URL}, &out, &out) == exitOK
			if !strings.Contains(out.String(), c.says) || saved != (c.after != c.before) {
				t.Errorf("success is %v, with %q; want %q", saved, &out, c.says)
			}
			if after, err := os.ReadFile(file); err != nil || string(after) != c.after {
				t.Errorf("the file holds %q, want %q: %v", after, c.after, err)
			}
			if info, err := os.Stat(file); err != nil || saved && info.Mode() != 0o600 {
				t.Errorf("the file is %v: %v", info, err)
			}
			if all, err := os.ReadDir(filepath.Dir(file)); err != nil || len(all) != 1 {
				t.Errorf("the folder holds %v: %v", all, err)
			}
		})
	}
}
