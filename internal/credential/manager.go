package credential

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// rotationPoll is how often secret files are compared with what was last read.
const rotationPoll = time.Second

// Provider obtains a new credential. A zero expiry means that none is known.
//
// Each call reveals its secrets afresh, keeps no cache, and opens a new
// connection: one that has gone bad may be why the last call failed.
type Provider[T any] func(ctx context.Context) (value T, expires time.Time, err error)

// Options configure a [Manager].
type Options struct {
	// Name says in logs and errors what the credential is for, as in "s3://bucket/".
	Name   string
	Policy Policy
	// Secrets are those that the provider reveals. A change in one of their
	// files renews the credential, and they are masked in the provider's errors.
	Secrets []Secret
	// Log defaults to [slog.Default].
	Log *slog.Logger
}

// Lease is one credential that a provider gave. Use it for one request, and do
// not keep it. Printing it does not show the value.
type Lease[T any] struct {
	value   func() T
	expires time.Time
}

// Value returns the credential.
func (l *Lease[T]) Value() T { return l.value() }

func (l *Lease[T]) usable() bool {
	return l != nil && (l.expires.IsZero() || time.Now().Before(l.expires))
}

// Manager keeps one credential alive. A receiver calls [Manager.Current] before
// each request. If the server rejects the credential, it calls [Manager.Reject]
// and tries once more, from Current.
//
// One goroutine makes every call of the provider: on the policy's schedule, when
// a secret file changes, and when a receiver finds no usable credential.
type Manager[T any] struct {
	provider Provider[T]
	opts     Options
	stop     context.CancelFunc
	stopped  chan struct{}
	wanted   chan struct{} // holds a token while receivers wait for next

	mu       sync.Mutex
	current  *Lease[T] // nil before the first success, and after a rejection
	next     *renewal[T]
	standing Standing
}

// renewal is the result of one call of the provider, set before done is closed.
type renewal[T any] struct {
	done  chan struct{}
	lease *Lease[T]
	err   error
}

// NewManager returns at once, and obtains the first credential in the
// background. The caller must call [Manager.Close].
func NewManager[T any](provider Provider[T], opts Options) *Manager[T] {
	opts.Policy = opts.Policy.withDefaults()
	opts.Log = cmp.Or(opts.Log, slog.Default()).With("credential", opts.Name)
	ctx, stop := context.WithCancel(context.Background())
	m := &Manager[T]{
		provider: provider,
		opts:     opts,
		stop:     stop,
		stopped:  make(chan struct{}),
		wanted:   make(chan struct{}, 1),
		next:     &renewal[T]{done: make(chan struct{})},
	}
	go m.run(ctx)
	return m
}

// Close stops renewal, and cancels one that is under way.
func (m *Manager[T]) Close() {
	m.stop()
	<-m.stopped
}

// Current returns a credential that has neither expired nor been rejected. If
// there is none, it waits for one renewal, which all callers share and none can
// cancel. Its failure is of kind [errs.Unavailable].
func (m *Manager[T]) Current(ctx context.Context) (*Lease[T], error) {
	m.mu.Lock()
	if l := m.current; l.usable() {
		m.mu.Unlock()
		return l, nil
	}
	next := m.next
	select {
	case m.wanted <- struct{}{}:
	default:
	}
	m.mu.Unlock()

	select {
	case <-next.done:
		return next.lease, next.err
	case <-m.stopped:
		return nil, m.unavailable(errors.New("lakegate is shutting down"))
	case <-ctx.Done():
		return nil, m.unavailable(ctx.Err())
	}
}

// Reject reports that a server refused l, so that [Manager.Current] never
// returns it again. It does nothing if l has already been replaced.
func (m *Manager[T]) Reject(l *Lease[T]) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == l {
		m.current = nil
	}
}

func (m *Manager[T]) unavailable(cause error) error {
	return errs.Unavailable.Errorf("cannot obtain the credential for %s: %w", m.opts.Name, cause)
}

func (m *Manager[T]) run(ctx context.Context) {
	defer close(m.stopped)
	var (
		due, poll <-chan time.Time
		began     time.Time
		failures  int
	)
	if !m.opts.Policy.Disabled {
		due = time.After(0)
	}
	if slices.ContainsFunc(m.opts.Secrets, Secret.mayRotate) {
		poll = time.Tick(rotationPoll)
	}
	seen := digest(m.reveal())
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
		case <-poll:
			if digest(m.reveal()) == seen {
				continue
			}
		case <-m.wanted:
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Until(began.Add(minInterval))):
			}
		}

		secrets := m.reveal()
		began, seen = time.Now(), digest(secrets)
		lease, err := m.obtain(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			// Only the text is kept, as the chain may hold a request with its secrets.
			err = errors.New(Quote(err.Error(), append(secrets, m.reveal()...)...))
			failures++
			due = m.scheduleRetry(err, failures)
			m.publish(nil, m.unavailable(err))
		default:
			due = m.scheduleRenewal(lease, failures)
			failures = 0
			m.publish(lease, nil)
		}
	}
}

// obtain calls the provider, and gives up on one that ignores its deadline.
func (m *Manager[T]) obtain(ctx context.Context) (*Lease[T], error) {
	ctx, cancel := context.WithTimeout(ctx, m.opts.Policy.Timeout)
	defer cancel()
	var (
		value   T
		expires time.Time
		result  = make(chan error, 1)
	)
	go func() {
		var err error
		value, expires, err = m.provider(ctx)
		result <- err
	}()
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("no answer within %s", human(m.opts.Policy.Timeout))
	case err := <-result:
		if err != nil {
			return nil, err
		}
	}
	if !expires.IsZero() && !time.Now().Before(expires) {
		return nil, fmt.Errorf("it expired %s before it arrived; check this machine's clock", human(time.Since(expires)))
	}
	return &Lease[T]{value: func() T { return value }, expires: expires}, nil
}

// publish ends the renewal that receivers wait for. A failure leaves the
// current credential in use.
func (m *Manager[T]) publish(lease *Lease[T], err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil {
		m.current = lease
		m.standing.noteSuccess(lease.expires)
	} else {
		m.standing.noteFailure(err)
	}
	select {
	case <-m.wanted:
	default:
	}
	m.next.lease, m.next.err = lease, err
	close(m.next.done)
	m.next = &renewal[T]{done: make(chan struct{})}
}

// scheduleRenewal logs a success, and returns when to renew: nil for never.
func (m *Manager[T]) scheduleRenewal(lease *Lease[T], failures int) <-chan time.Time {
	level := slog.LevelDebug
	if failures > 0 {
		level = slog.LevelInfo // whoever saw the warnings wants to see them end
	}
	if lease.expires.IsZero() || m.opts.Policy.Disabled {
		m.opts.Log.Log(context.Background(), level, "obtained a credential")
		return nil
	}
	lifetime := time.Until(lease.expires)
	delay := m.opts.Policy.afterSuccess(lifetime)
	m.opts.Log.Log(context.Background(), level, "obtained a credential; renewing in "+human(delay), "expires_in", human(lifetime))
	return time.After(delay)
}

// scheduleRetry logs a failure, and returns when to try again: nil for never.
func (m *Manager[T]) scheduleRetry(err error, failures int) <-chan time.Time {
	log := m.opts.Log.With("error", err, "failures", failures)
	left := m.timeLeft()
	if left > 0 {
		log = log.With("expires_in", human(left))
	}
	if m.opts.Policy.Disabled {
		log.Warn("cannot obtain a credential; retrying when one is needed")
		return nil
	}
	delay := m.opts.Policy.afterFailure(failures, left, rand.Float64())
	log.Warn("cannot obtain a credential; retrying in " + human(delay))
	return time.After(delay)
}

// timeLeft is zero unless the current credential is alive and will expire.
func (m *Manager[T]) timeLeft() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == nil || m.current.expires.IsZero() {
		return 0
	}
	return max(time.Until(m.current.expires), 0)
}

// reveal returns the provider's secrets, with "" for one that cannot be read.
// The provider meets the same error, and reports it.
func (m *Manager[T]) reveal() []string {
	values := make([]string, len(m.opts.Secrets))
	for i, s := range m.opts.Secrets {
		values[i], _ = s.Reveal()
	}
	return values
}

func digest(values []string) [sha256.Size]byte { return sha256.Sum256(fmt.Appendf(nil, "%q", values)) }
