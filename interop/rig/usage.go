//go:build interop

package rig

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// CPUTime is the processor time that the running process has used, in all its threads.
func (p *process) CPUTime() time.Duration {
	p.t.Helper()
	const tick = 10 * time.Millisecond // USER_HZ, which Linux fixes at 100
	stat := p.procFile("stat")
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:]) // The name before may hold spaces.
	return time.Duration(p.number(fields[11])+p.number(fields[12])) * tick
}

// PeakMemory is the most bytes that the running process has had resident.
func (p *process) PeakMemory() int64 {
	p.t.Helper()
	_, kB, _ := strings.Cut(p.procFile("status"), "VmHWM:")
	return p.number(kB) << 10
}

func (p *process) procFile(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(text)
}

// number reads the number that text starts with.
func (p *process) number(text string) (n int64) {
	p.t.Helper()
	if _, err := fmt.Sscan(text, &n); err != nil {
		p.t.Fatalf("the usage of %s: %v", p.name, err)
	}
	return n
}
