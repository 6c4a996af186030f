//go:build interop

package release

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/interop/rig"
)

func testBinaries(t *testing.T, dist string) {
	targets := []string{host}
	if rig.Full() {
		targets = []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"}
	}
	for _, target := range targets {
		info, err := buildinfo.ReadFile(only(t, dist, "lakegate_"+target+"*/lakegate"))
		must(t, err)
		wantAll(t, info.String(), "CGO_ENABLED=0", "vcs.modified=false", "mod\tgithub.com/lakegate/lakegate\tv")
		wantAll(t, readFile(t, dist, "checksums.txt"), filepath.Base(only(t, dist, "*_"+target+".tar.gz")))
	}
}

// testDeb unpacks the package, and holds its parts to each other.
func testDeb(t *testing.T, dist string) {
	root, deb := reader{t: t, folder: t.TempDir()}, only(t, dist, "*_"+runtime.GOARCH+".deb")
	root.run("dpkg-deb", "--raw-extract", deb, ".")
	wantAll(t, readFile(t, root.folder, "DEBIAN/conffiles"), "/etc/lakegate/lakegate.yaml")
	wantAll(t, readFile(t, root.folder, "usr/share/bash-completion/completions/lakegate"), "__start_lakegate")

	unit := readFile(t, root.folder, "usr/lib/systemd/system/lakegate.service")
	wantAll(t, readFile(t, root.folder, "usr/lib/sysusers.d/lakegate.conf"), "u "+valueIn(t, unit, `User=(\w+)`)+" ")
	wantAll(t, root.run(root.folder+valueIn(t, unit, `ExecStart=(\S+)`), "version"), "lakegate version v")
	cfg, err := config.Load(root.folder+valueIn(t, unit, `--config (\S+)`), config.Flags{})
	must(t, err)
	if want := "/var/lib/" + valueIn(t, unit, `StateDirectory=(\S+)`); cfg.Data != want {
		t.Errorf("data is %s, but the unit may write only %s", cfg.Data, want)
	}
	wantTimeToDrain(t, cfg, secondsIn(t, unit, `TimeoutStopSec=(\d+)s`))
}

func TestSampleConfigIsValidWithItsExamples(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(secret, []byte("a secret"), 0o600))
	text := regexp.MustCompile(`(?m)^#(  |\w)`).ReplaceAllString(readFile(t, rig.Root(t), "deploy/lakegate.yaml"), "$1")
	_, text, _ = strings.Cut(strings.ReplaceAll(text, "/etc/lakegate/operator.secret", secret), "\n\n") // less the heading
	cfg, err := config.Parse("lakegate.yaml", []byte(text), config.Flags{})
	must(t, err)
	if len(cfg.Catalogs) != 2 || cfg.Auth == nil || cfg.Storage == nil {
		t.Errorf("not every example was read from:\n%s", text)
	}
}

// TestKubernetes makes the Secret that the docs describe, and holds the Deployment to the config file.
func TestKubernetes(t *testing.T) {
	root, secrets := rig.Root(t), t.TempDir()
	for _, key := range regexp.MustCompile(`--from-\w+=([\w-]+)`).FindAllStringSubmatch(readFile(t, root, "docs/install.md"), -1) {
		must(t, os.WriteFile(filepath.Join(secrets, key[1]), []byte(strings.Repeat("s", config.MinSecretKey)), 0o600))
	}
	deployment := readFile(t, root, "deploy/kubernetes/deployment.yaml")
	text := strings.ReplaceAll(readFile(t, root, "deploy/kubernetes/lakegate.yaml"), valueIn(t, deployment, `secrets, mountPath: ([^,]+)`), secrets)
	cfg, err := config.Parse("lakegate.yaml", []byte(text), config.Flags{})
	must(t, err)

	wantAll(t, deployment, "containerPort: "+strings.TrimPrefix(cfg.Listen, ":"))
	wantTimeToDrain(t, cfg, secondsIn(t, deployment, `terminationGracePeriodSeconds: (\d+)`)-secondsIn(t, deployment, `sleep: \{seconds: (\d+)`))
}

func wantTimeToDrain(t *testing.T, cfg *config.Config, untilKilled time.Duration) {
	t.Helper()
	if drain := time.Duration(cfg.Limits.DrainTimeout); untilKilled <= drain {
		t.Errorf("the process is killed %v after SIGTERM, but may drain for %v", untilKilled, drain)
	}
}

// valueIn returns what the pattern's group matches.
func valueIn(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("want %s in:\n%s", pattern, text)
	}
	return match[1]
}

func secondsIn(t *testing.T, text, pattern string) time.Duration {
	t.Helper()
	seconds, err := strconv.Atoi(valueIn(t, text, pattern))
	must(t, err)
	return time.Duration(seconds) * time.Second
}
