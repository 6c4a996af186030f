//go:build interop

// Package doctor_test sets up each fault that doctor knows, and checks its advice.
package doctor_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/cli"
	"github.com/lakegate/lakegate/internal/doctor"
	"github.com/lakegate/lakegate/interop/rig"
)

// planted is part of every secret that a test makes up.
const planted = "PLANTED"

// A trial sets up a fault on a site, and returns doctor's report.
type trial[Site any] struct {
	advice string // a part of it
	run    func(*testing.T, Site) report
}

type trials[Site any] map[doctor.Fault]trial[Site]

func (all trials[Site]) run(t *testing.T, site Site) {
	for _, fault := range all.faults() {
		t.Run(string(fault), func(t *testing.T) {
			r := all[fault].run(t, site)
			if f := r.find(fault); !strings.Contains(f.Advice, all[fault].advice) || f.Detail == "" {
				t.Errorf("want %s, with advice on %q:\n%s", fault, all[fault].advice, r.text)
			}
		})
	}
}

func (all trials[Site]) faults() []doctor.Fault { return slices.Sorted(maps.Keys(all)) }

func TestEveryFaultIsTriedAndDocumented(t *testing.T) {
	tried := slices.Concat(localTrials.faults(), postgresTrials.faults(), kerberosTrials.faults(),
		metastoreTrials.faults(), scriptedTrials.faults(), storeTrials.faults())
	if slices.Sort(tried); !slices.Equal(tried, doctor.Faults()) {
		t.Errorf("tried %v\nknown %v", tried, doctor.Faults())
	}
	page, err := os.ReadFile(filepath.Join(rig.Root(t), "docs", "doctor.md"))
	must(t, err)
	for _, fault := range doctor.Faults() {
		if !strings.Contains(string(page), "`"+string(fault)+"`") {
			t.Errorf("the docs lack %s", fault)
		}
	}
}

type report struct {
	doctor.Report
	text string
}

func (r report) find(fault doctor.Fault) doctor.Finding {
	for _, s := range r.Sections {
		if i := slices.IndexFunc(s.Findings, func(f doctor.Finding) bool { return f.Fault == fault }); i >= 0 {
			return s.Findings[i]
		}
	}
	return doctor.Finding{}
}

func (r report) wantHealthy(t *testing.T) {
	t.Helper()
	if r.Failures+r.Warnings > 0 {
		t.Errorf("want no fault:\n%s", r.text)
	}
}

func examine(t *testing.T, format string, args ...any) report {
	t.Helper()
	return examineWith(t.Context(), t, fmt.Sprintf(format, args...))
}

// examineWith also checks the exit status, and that no secret is shown. Flags outrank its own.
func examineWith(ctx context.Context, t *testing.T, config string, flags ...string) (r report) {
	t.Helper()
	var out, stderr strings.Builder
	args := []string{"doctor", "--json", "--timeout", "3m", "--data", t.TempDir(), "--config", write(t, "lakegate.yaml", config)}
	status := cli.Run(ctx, append(args, flags...), &out, &stderr)
	r.text = out.String() + stderr.String()
	if err := json.Unmarshal([]byte(out.String()), &r.Report); err != nil {
		t.Fatalf("%v:\n%s", err, r.text)
	}
	if failed := r.Failures > 0 || r.Interrupted; failed && status != 1 || !failed && status != 0 {
		t.Errorf("exit status %d:\n%s", status, r.text)
	}
	if strings.Contains(r.text, planted) || strings.Contains(r.text, "adminsecret") {
		t.Errorf("a secret is shown:\n%s", r.text)
	}
	return r
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
