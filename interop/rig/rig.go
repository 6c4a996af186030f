//go:build interop

// Package rig starts lakegate, and the real servers and engines of interop/testbed, for a test.
//
// Everything listens on free loopback ports and keeps its state in the test's temporary folder. What cannot start
// fails the test. A failed test shows the end of each log. Processes end with the test, or with the test binary.
package rig

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Full reports whether LAKEGATE_FULL=1 asks for the long form of the suites.
func Full() bool { return os.Getenv("LAKEGATE_FULL") == "1" }

// Seed is the seed for generated cases: LAKEGATE_SEED, or 1. It panics if the variable is not a number.
func Seed() uint64 {
	text := os.Getenv("LAKEGATE_SEED")
	if text == "" {
		return 1
	}
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		panic("LAKEGATE_SEED: " + err.Error())
	}
	return seed
}

var goMod = sync.OnceValues(exec.Command("go", "env", "GOMOD").Output)

// Root is the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	path, err := goMod()
	if err != nil {
		t.Fatalf("go env GOMOD: %v", err)
	}
	return filepath.Dir(strings.TrimSpace(string(path)))
}

// Command prepares a launcher, named by its path under interop/testbed, to run in the test's package folder.
// "engines/python" and "iceberg/java" run a test's own programs.
func Command(t testing.TB, launcher string, args ...string) *exec.Cmd {
	t.Helper()
	return confine(exec.CommandContext(t.Context(), launcherPath(t, launcher), args...), t.TempDir())
}

// Run runs a launcher to its end, as [Command] prepares it, and returns its standard output.
func Run(t testing.TB, launcher string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := Command(t, launcher, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", launcher, err, tail(string(stdout)), tail(stderr.String()))
	}
	return string(stdout)
}

func launcherPath(t testing.TB, launcher string) string {
	t.Helper()
	return filepath.Join(Root(t), "interop", "testbed", launcher)
}

// confine gives cmd a scratch folder, and has it end with the test binary. Launchers exec their program, so the
// signal reaches it. The process group lets the rig also end an install that is under way.
func confine(cmd *exec.Cmd, scratch string) *exec.Cmd {
	cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// tail is the end of a log, less the frames of Java's stack traces, which would fill it.
func tail(text string) string {
	const keep = 60
	lines := slices.DeleteFunc(strings.SplitAfter(text, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "\tat ")
	})
	return strings.Join(lines[max(0, len(lines)-keep):], "")
}
