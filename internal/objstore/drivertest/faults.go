package drivertest

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lakegate/lakegate/internal/objstore"
)

// Faults is a policy that counts attempts, and fails the chosen ones before
// they reach the driver. The zero value admits everything.
//
//	var faults drivertest.Faults
//	client := drivertest.LocalClient(t, &faults)
//	full := faults.Inject(&drivertest.Fault{Op: objstore.OpCreate, Times: 1, Err: errs.Unavailable.Errorf("disk full")})
//	...
//	if full.Fired() != 1 { ... }
type Faults struct {
	mu       sync.Mutex
	faults   []*Fault
	attempts map[objstore.Op]int
}

// Fault says which attempts fail, and how.
type Fault struct {
	Op       objstore.Op // empty matches any
	Contains string      // a part of the location; empty matches any
	Times    int         // how often it fires; 0 is always
	// Do, if set, runs first, and may block to hold the attempt back.
	Do func(objstore.Request)
	// Err fails the attempt, unless nil. Only a Temporary *objstore.Error is retried.
	Err error

	fired atomic.Int64
}

// Fired returns how many attempts the fault has met.
func (f *Fault) Fired() int { return int(f.fired.Load()) }

// Inject adds fault, and returns it. Of several that match, the first fires.
func (f *Faults) Inject(fault *Fault) *Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults = append(f.faults, fault)
	return fault
}

// Clear removes every fault.
func (f *Faults) Clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults = nil
}

// Attempts returns how many attempts there have been at the given operations,
// or at any if none is given.
func (f *Faults) Attempts(ops ...objstore.Op) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := 0
	for op, count := range f.attempts {
		if len(ops) == 0 || slices.Contains(ops, op) {
			n += count
		}
	}
	return n
}

// Admit implements [objstore.Policy].
func (f *Faults) Admit(_ context.Context, req objstore.Request) error {
	fault := f.match(req)
	if fault == nil {
		return nil
	}
	if fault.Do != nil {
		fault.Do(req)
	}
	return fault.Err
}

// Sending implements [objstore.Policy].
func (*Faults) Sending(context.Context, int) error { return nil }

// Received implements [objstore.Policy].
func (*Faults) Received(context.Context, int) error { return nil }

func (f *Faults) match(req objstore.Request) *Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.attempts == nil {
		f.attempts = map[objstore.Op]int{}
	}
	f.attempts[req.Op]++
	for _, fault := range f.faults {
		spent := fault.Times > 0 && fault.Fired() >= fault.Times
		if !spent && (fault.Op == "" || fault.Op == req.Op) && strings.Contains(req.Location, fault.Contains) {
			fault.fired.Add(1)
			return fault
		}
	}
	return nil
}
