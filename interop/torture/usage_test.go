//go:build interop

package torture

import (
	"slices"
	"testing"
	"time"
)

// gauge is something of which a replica must not use more and more.
type gauge struct {
	name, series string
	unit         float64
	slack        float64 // in units
}

var gauges = []gauge{
	{"goroutines", "go_goroutines", 1, 20},
	{"open files", "process_open_fds", 1, 15},
	{"heap goal, MiB", "go_memstats_next_gc_bytes", 1 << 20, 8},
	{"resident, MiB", "process_resident_memory_bytes", 1 << 20, 16},
}

type sample struct {
	age     time.Duration
	commits int
	values  map[gauge]float64
}

// usage is a replica's samples, oldest first.
type usage []sample

func (u *usage) take(r *replica, age time.Duration, commits int) {
	metrics, err := r.metrics()
	if err != nil {
		return
	}
	s := sample{age, commits, map[gauge]float64{}}
	for _, g := range gauges {
		s.values[g] = metrics[g.series] / g.unit
	}
	*u = append(*u, s)
}

// part returns the ith of n equal parts.
func (u usage) part(i, n int) usage { return u[i*len(u)/n : (i+1)*len(u)/n] }

func (u usage) median(g gauge) float64 {
	var values []float64
	for _, s := range u {
		values = append(values, s.values[g])
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// checkFlat compares the last quarter of a run with the second. A short run is all warming up, and is not judged.
func (u usage) checkFlat(t *testing.T) {
	const minAge, growth = 5 * time.Minute, 1.1
	if len(u) < 4 || u[len(u)-1].age < minAge {
		return
	}
	for _, g := range gauges {
		if early, late := u.part(1, 4).median(g), u.part(3, 4).median(g); early == 0 || late > early*growth+g.slack {
			t.Errorf("not flat: %s went from %.0f to %.0f", g.name, early, late)
		}
	}
}
