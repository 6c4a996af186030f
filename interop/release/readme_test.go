//go:build interop

package release

import (
	"cmp"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The README's sections whose blocks are not part of the quick start.
const (
	installSection   = "Install"
	metastoreSection = "In front of a metastore"
)

// block is one of the README's fenced blocks.
type block struct{ section, language, text string }

var headingOrBlock = regexp.MustCompile("(?ms)^## ([^\n]+)$|^```(\\w*)\n(.*?)^```$")

// readme holds the blocks by the story that they tell. Whatever block is added to the README is run.
type readme struct{ install, quickStart, metastore []block }

func readReadme(t *testing.T, folder string) (r readme) {
	t.Helper()
	var section string
	for _, match := range headingOrBlock.FindAllStringSubmatch(readFile(t, folder, "README.md"), -1) {
		section = cmp.Or(match[1], section)
		switch b := (block{section, match[2], match[3]}); {
		case match[1] != "":
		case section == installSection:
			r.install = append(r.install, b)
		case section == metastoreSection:
			r.metastore = append(r.metastore, b)
		default:
			r.quickStart = append(r.quickStart, b)
		}
	}
	if r.install == nil || r.quickStart == nil || r.metastore == nil {
		t.Fatalf("README.md needs blocks under %q, under %q and elsewhere", installSection, metastoreSection)
	}
	return r
}

// reader follows the README in a folder, with an environment.
type reader struct {
	t      *testing.T
	folder string
	env    []string
}

// follow does what each block says, and returns all that was printed.
func (r reader) follow(blocks []block) string {
	r.t.Helper()
	var transcript strings.Builder
	for _, b := range blocks {
		switch b.language {
		case "sh":
			script, serve, serves := strings.Cut(b.text, "lakegate serve")
			transcript.WriteString(r.run("bash", "-ec", script))
			if serves {
				r.serve("lakegate serve" + serve)
			}
		case "python":
			transcript.WriteString(r.run("bash", "-c", `exec python -c "$0"`, b.text))
		case "yaml":
			name, _, _ := strings.Cut(strings.TrimPrefix(b.text, "# "), "\n")
			must(r.t, os.WriteFile(filepath.Join(r.folder, name), []byte(b.text), 0o600))
		case "text":
			if !strings.HasSuffix(transcript.String(), b.text) {
				r.t.Errorf("under %q, the output should end in:\n%s\nbut is:\n%s", b.section, b.text, &transcript)
			}
		default:
			r.t.Fatalf("under %q, a block has the unknown language %q", b.section, b.language)
		}
	}
	return transcript.String()
}

func (r reader) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), name, args...)
	cmd.Dir, cmd.Env = r.folder, append(os.Environ(), r.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// run returns a program's standard output.
func (r reader) run(name string, args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := r.command(name, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s %s: %v\n%s%s", name, strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

// serve leaves a server running, on the address that the README relies on, until the test ends.
func (r reader) serve(line string) {
	r.t.Helper()
	const address = "127.0.0.1:8181"
	if strings.Count(line, "\n") != 1 {
		r.t.Fatalf("a reader would wait for ever for the commands after serve in:\n%s", line)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		r.t.Fatalf("the README's commands would reach another server: %v", err)
	}
	must(r.t, listener.Close())

	var log strings.Builder
	cmd := r.command("bash", "-c", "exec "+line)
	cmd.Stderr = &log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, patience
	must(r.t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The status stays in cmd.ProcessState.
		close(exited)
	}()
	r.t.Cleanup(func() {
		if <-exited; !cmd.ProcessState.Success() || r.t.Failed() {
			r.t.Errorf("%s%v\n%s", line, cmd.ProcessState, &log)
		}
	})
	for timeout := time.After(patience); !r.answers("http://" + address + "/readyz"); {
		select {
		case <-exited:
			r.t.Fatal("the server ended before it was ready")
		case <-timeout:
			r.t.Fatal("the server is not ready")
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (r reader) answers(url string) bool {
	req, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, url, nil)
	must(r.t, err)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}
