// Package health remembers whether a server answers. It learns that from the
// calls that are made anyway, and makes one of its own only when asked to.
package health

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// recent is how long the end of a call stands in for a probe. It bounds the rate of probes.
	recent = 2 * time.Second
	// patience is how long a probe waits for an answer.
	patience = 3 * time.Second
)

// State is how the last call ended. The zero State is that of a server that has not been called.
type State struct {
	Err     error     // nil if it answered
	Since   time.Time // when the run of answers, or of failures, began
	Checked time.Time
}

// Monitor holds the State of one server. It is safe for concurrent use.
type Monitor struct {
	ask func(context.Context) error

	mu      sync.Mutex
	state   State
	probing chan struct{} // closed when the running probe ends; nil if none runs
}

// New returns a monitor whose probe is ask: a cheap read that ends with its context.
func New(ask func(context.Context) error) *Monitor { return &Monitor{ask: ask} }

// Observe notes how a call ended, unless it was its caller who gave up.
// Whoever may use the server is shown err, so it must name nothing that the server holds.
func (m *Monitor) Observe(ctx context.Context, err error) {
	if err != nil && ctx.Err() != nil {
		return
	}
	now := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state.Since.IsZero() || (err == nil) != (m.state.Err == nil) {
		m.state.Since = now
	}
	m.state.Err, m.state.Checked = err, now
}

// Watching returns call, with each of its ends observed.
func (m *Monitor) Watching(call func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := call(ctx)
		m.Observe(ctx, err)
		return err
	}
}

// State asks nothing of the server.
func (m *Monitor) State() State {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state
}

// Probe returns once the State is recent, or ctx has ended. Callers share one
// probe, which is made on nobody's behalf and which none of them can cancel.
func (m *Monitor) Probe(ctx context.Context) {
	m.mu.Lock()
	if time.Since(m.state.Checked) < recent {
		m.mu.Unlock()
		return
	}
	if m.probing == nil {
		m.probing = make(chan struct{})
		go m.probe()
	}
	done := m.probing
	m.mu.Unlock()

	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (m *Monitor) probe() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := m.ask(ctx)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("no answer within %s: %w", patience, err)
	}
	m.Observe(context.Background(), err)

	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.probing)
	m.probing = nil
}
