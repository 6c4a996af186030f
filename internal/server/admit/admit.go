// Package admit bounds what clients can make a process hold: requests, their
// bytes, and connections. What does not fit is refused at once, and never waits.
package admit

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/lakegate/lakegate/internal/errs"
)

// Limits are the bounds of a [Budget].
type Limits struct {
	Requests    int64 // in flight in each Share
	Memory      int64 // bytes of all requests in flight
	Connections int64 // to each listener
}

// The limits, by their keys under limits in the configuration.
const (
	limitRequests    = "requests"
	limitMemory      = "request_memory"
	limitConnections = "connections"
	limitCommitQueue = "commit_queue"
)

// Budget is what a whole process may hold. It collects the count of its refusals.
type Budget struct {
	prometheus.Collector
	limits   atomic.Pointer[Limits]
	held     atomic.Int64 // bytes
	refusals *prometheus.CounterVec
	warnings rate.Sometimes
	log      *slog.Logger
}

// New returns a budget with nothing taken.
func New(limits Limits, log *slog.Logger) *Budget {
	refusals := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "lakegate_overload_refusals_total",
		Help: "Requests and connections that were refused because a limit was reached.",
	}, []string{"limit"})
	for _, limit := range []string{limitRequests, limitMemory, limitConnections, limitCommitQueue} {
		refusals.WithLabelValues(limit)
	}
	b := &Budget{Collector: refusals, refusals: refusals, warnings: rate.Sometimes{Interval: time.Minute}, log: log}
	b.Set(limits)
	return b
}

// Set changes the limits. What is held already stays, and counts against the new ones.
func (b *Budget) Set(limits Limits) { b.limits.Store(&limits) }

// CountFullQueue counts a write that the queue of its table has refused.
func (b *Budget) CountFullQueue() { b.refusals.WithLabelValues(limitCommitQueue).Inc() }

var errOverloaded = errors.New("the server is overloaded, and did nothing with this request")

// Refused reports whether err is a refusal of this package, which needs no logging.
func Refused(err error) bool { return errors.Is(err, errOverloaded) }

func (b *Budget) refuse(limit, format string, args ...any) error {
	err := errs.Throttled.Errorf("%w: %s (limits.%s)", errOverloaded, fmt.Sprintf(format, args...), limit)
	b.refusals.WithLabelValues(limit).Inc()
	b.warnings.Do(func() { b.log.Warn("refusing requests; this is logged once a minute at most", "error", err) })
	return err
}

// Share is one catalog's part of a budget, so that a source which is stuck
// cannot use up what the others need. A nil Share admits everything.
type Share struct {
	budget   *Budget
	owner    string
	requests atomic.Int64
	held     atomic.Int64 // bytes
}

// NewShare returns a share, whose refusals name its owner.
func (b *Budget) NewShare(owner string) *Share { return &Share{budget: b, owner: owner} }

// Enter admits a request, which must then [Share.Leave].
func (s *Share) Enter() error {
	if s == nil {
		return nil
	}
	if limit := s.budget.limits.Load().Requests; s.requests.Add(1) > limit {
		s.Leave()
		return s.budget.refuse(limitRequests, "%s has %d requests in flight", s.owner, limit)
	}
	return nil
}

// Leave ends a request.
func (s *Share) Leave() {
	if s != nil {
		s.requests.Add(-1)
	}
}
