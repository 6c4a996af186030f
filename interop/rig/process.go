//go:build interop

package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const stopTimeout = 30 * time.Second

// process is a program that runs beside a test, perhaps several times over, with one log for all its runs.
type process struct {
	t       testing.TB
	name    string
	scratch string
	log     *os.File
	cmd     *exec.Cmd
	exited  chan struct{}
}

func newProcess(t testing.TB, name string) *process {
	t.Helper()
	scratch := t.TempDir()
	log, err := os.Create(filepath.Join(scratch, "log"))
	if err != nil {
		t.Fatal(err)
	}
	p := &process{t: t, name: name, scratch: scratch, log: log}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("end of the log of %s:\n%s", name, tail(p.Log()))
		}
		log.Close()
	})
	return p
}

func (p *process) command(path string, args ...string) *exec.Cmd {
	cmd := confine(exec.Command(path, args...), p.scratch)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.scratch, p.log, p.log
	return cmd
}

func (p *process) start(cmd *exec.Cmd) {
	p.t.Helper()
	if p.Running() {
		p.t.Fatalf("%s is already running", p.name)
	}
	if err := cmd.Start(); err != nil {
		p.t.Fatalf("start %s: %v", p.name, err)
	}
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // The status stays in cmd.ProcessState.
		close(exited)
	}()
}

// Running reports whether the process has been started, and has not ended.
func (p *process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// Stop asks the process to shut down, and waits until it has.
func (p *process) Stop() {
	p.t.Helper()
	p.end(syscall.SIGTERM)
}

// Kill ends the process at once, as a crash would.
func (p *process) Kill() {
	p.t.Helper()
	p.end(syscall.SIGKILL)
}

// HangUp sends the process a SIGHUP.
func (p *process) HangUp() {
	p.t.Helper()
	if err := p.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) end(signal syscall.Signal) {
	p.t.Helper()
	if !p.Running() {
		return
	}
	_ = syscall.Kill(-p.cmd.Process.Pid, signal) // It fails only if the process has just exited.
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.t.Fatalf("%s still runs %v after signal %q", p.name, stopTimeout, signal)
	}
}

// Log is all that the process has printed.
func (p *process) Log() string {
	p.t.Helper()
	text, err := os.ReadFile(p.log.Name())
	if err != nil {
		p.t.Fatal(err)
	}
	return string(text)
}
