//go:build interop

package engines

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/interop/rig"
)

// TestQuickStart runs the README's first Python block against a server with no configuration,
// and compares its output with the text block that follows.
func TestQuickStart(t *testing.T) {
	const address = "127.0.0.1:8181"
	readme, err := os.ReadFile(filepath.Join(rig.Root(t), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```python\n(.*?)```.*?```text\n(.*?)```").FindStringSubmatch(string(readme))
	if blocks == nil || !strings.Contains(blocks[1], address) {
		t.Fatalf("README.md has no python block that uses %s, followed by a text block", address)
	}
	program := strings.ReplaceAll(blocks[1], address, rig.Lakegate(t, "").Addr)
	if diff := cmp.Diff(blocks[2], rig.Run(t, "engines/python", "-c", program)); diff != "" {
		t.Errorf("output (-README +got):\n%s", diff)
	}
}
