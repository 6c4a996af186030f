package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// A report collects mistakes, and knows where each key was set. Keys are
// named by their path, such as catalogs.hive.allowed_locations[0].
type report struct {
	file     string
	lines    map[string]int
	flags    map[string]string
	mistakes []error
}

func newReport(file string) *report {
	return &report{file: file, lines: map[string]int{}, flags: map[string]string{}}
}

func (r *report) setByFlag(path, flag string) { r.flags[path] = flag }

func (r *report) inFile(path string) bool { return r.lines[path] != 0 }

// addf records a mistake in the key at path, on its line or that of the nearest key around it.
func (r *report) addf(path, format string, args ...any) {
	problem := fmt.Sprintf(format, args...)
	if flag, ok := r.flags[path]; ok {
		r.mistakes = append(r.mistakes, fmt.Errorf("%s: %s", flag, problem))
		return
	}
	outer := path
	for outer != "" && !r.inFile(outer) {
		outer = outer[:max(0, strings.LastIndexAny(outer, ".["))]
	}
	r.addAtf(r.lines[outer], "%s: %s", cmp.Or(path, "the top level"), problem)
}

// addAtf records a mistake on a line, or in the file as a whole for line 0.
func (r *report) addAtf(line int, format string, args ...any) {
	where := cmp.Or(r.file, "configuration")
	if line > 0 {
		where = fmt.Sprintf("%s:%d", where, line)
	}
	r.mistakes = append(r.mistakes, fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...)))
}

func (r *report) err() error {
	if len(r.mistakes) == 0 {
		return nil
	}
	return errs.Invalid.Errorf("%w", errors.Join(r.mistakes...))
}

func oneOf(r *report, path, value string, allowed ...string) {
	switch choices := strings.Join(allowed, " or "); {
	case slices.Contains(allowed, value):
	case value == "":
		r.addf(path, "is required: %s", choices)
	default:
		r.addf(path, "want %s, got %q", choices, value)
	}
}

func atLeast(r *report, path string, value Duration, least time.Duration) {
	if time.Duration(value) < least {
		r.addf(path, "must be at least %s", least)
	}
}

func positive[N ~int | ~int64](r *report, path string, value N) {
	if value <= 0 {
		r.addf(path, "must be more than 0")
	}
}
