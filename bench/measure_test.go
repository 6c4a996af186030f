//go:build interop

package bench

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

// A client makes one call, and waits for the whole reply.
type client func() error

// A side is one server under one load.
type side struct {
	name    string
	server  *rig.Server
	java    bool // whether a JVM does part of the work
	clients []client
}

// A figure is what was measured of one server.
type figure struct {
	server   string
	runs     []float64
	errors   int
	unsteady bool // it was still gaining speed when the time to warm it ran out
}

func (f figure) median() float64 { return median(f.runs) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// repeat gives a measure its runs.
func repeat(measure func() float64) (values []float64) {
	for range *runs {
		values = append(values, measure())
	}
	return values
}

// compare warms each side, and then gives them their runs in turn, so that a drift of the machine affects them alike.
// The figures are in calls a second.
func compare(t *testing.T, sides ...side) []figure {
	figures, calls, cpu := make([]figure, len(sides)), make([]int, len(sides)), make([]time.Duration, len(sides))
	for i, s := range sides {
		figures[i] = warm(t, s)
	}
	for range *runs {
		for i, s := range sides {
			syscall.Sync() // What one server left unsynced must not be written in another's time.
			before := s.server.CPUTime()
			r := runFor(t, *runTime, s.clients)
			calls[i], cpu[i] = calls[i]+r.calls, cpu[i]+s.server.CPUTime()-before
			figures[i].runs, figures[i].errors = append(figures[i].runs, r.rate()), figures[i].errors+r.errors
		}
	}
	for i, f := range figures {
		t.Logf("%s: %.0f calls/s, %d errors, %v of its own CPU a call", f.server, f.runs, f.errors, cpu[i]/time.Duration(max(1, calls[i])))
	}
	return figures
}

// warm loads a side until it is steady, and returns a figure with no runs yet.
func warm(t *testing.T, s side) figure {
	f := figure{server: s.name}
	untilSteady := func(clients []client, window time.Duration, least int) {
		var rates []float64
		f.unsteady = true
		for began := time.Now(); f.unsteady && time.Since(began) < *warmLimit; {
			r := runFor(t, window, clients)
			rates, f.errors = append(rates, r.rate()), f.errors+r.errors
			f.unsteady = len(rates) < least || gaining(rates)
		}
		t.Logf("%s: %d clients warmed it at %.0f calls/s", s.name, len(clients), rates)
	}
	if !s.java {
		untilSteady(s.clients, *runTime/3, 3)
		return f
	}
	// A JVM's compiler works in bursts, and many clients would starve it at first.
	untilSteady(s.clients[:min(2, len(s.clients))], *runTime, 12)
	if len(s.clients) > 2 {
		untilSteady(s.clients, *runTime, 6)
	}
	return f
}

// gaining reports whether the last third of the rates is over 3% above the third before it.
func gaining(rates []float64) bool {
	n, third := len(rates), len(rates)/3
	return median(rates[n-third:]) > 1.03*median(rates[n-2*third:n-third])
}

// A run counts the calls that succeeded, and those that did not.
type run struct {
	calls, errors int
	took          time.Duration
}

func (r run) rate() float64 { return float64(r.calls) / r.took.Seconds() }

func runFor(t *testing.T, d time.Duration, clients []client) run {
	var over atomic.Bool
	time.AfterFunc(d, func() { over.Store(true) })
	return runWhile(t, func() bool { return !over.Load() }, clients)
}

// runWhile has each client call again as soon as it has its reply.
func runWhile(t *testing.T, more func() bool, clients []client) run {
	var calls, failures atomic.Int64
	var group sync.WaitGroup
	firstErrors, began := make([]error, len(clients)), time.Now()
	for i, call := range clients {
		group.Go(func() {
			for more() {
				if err := call(); err != nil {
					firstErrors[i] = cmp.Or(firstErrors[i], err)
					failures.Add(1)
				} else {
					calls.Add(1)
				}
			}
		})
	}
	group.Wait()
	r := run{calls: int(calls.Load()), errors: int(failures.Load()), took: time.Since(began)}
	if r.errors > 0 {
		t.Logf("%d errors, such as: %v", r.errors, cmp.Or(firstErrors...))
	}
	return r
}

// clientsOf makes n clients.
func clientsOf(n int, newClient func(i int) client) []client {
	clients := make([]client, n)
	for i := range clients {
		clients[i] = newClient(i)
	}
	return clients
}
