//go:build interop

package torture

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// promise is one of lakegate's five.
type promise string

const (
	atomicCommits promise = "1. no commit is lost, doubled or half applied"
	freshReads    promise = "2. no read is stale"
	honestFailure promise = "3. a failure hides nothing, and needs no restart"
	noSecrets     promise = "4. no output holds a secret"
	safeFiles     promise = "5. no file that a table needs is deleted"
)

var promises = []promise{atomicCommits, freshReads, honestFailure, noSecrets, safeFiles}

// record is what a run has done and found.
type record struct {
	t testing.TB
	// complain is told of the first few violations of each promise.
	complain func(format string, args ...any)

	clock              atomic.Int64 // acknowledged commits
	faults             tally[string]
	commits            tally[result]
	checks, violations tally[promise]
	snapshots          sync.Map // by id
	current            sync.Map // the metadata files that reads have shown
}

// result is how a commit ended on a route.
type result struct {
	route   *route
	outcome outcome
}

func newRecord(t testing.TB) *record { return &record{t: t, complain: t.Errorf} }

// check counts one check of a promise, and a violation unless it holds.
func (rec *record) check(p promise, holds bool, format string, args ...any) {
	rec.checks.add(p, 1)
	if !holds && rec.violations.add(p, 1) <= 10 {
		rec.complain("%s VIOLATION of %s: %s", time.Now().Format("15:04:05.000"), p, fmt.Sprintf(format, args...))
	}
}

// insist tries until it succeeds, and reports whether it did. To run out of patience is a violation.
func (rec *record) insist(what string, try func() error) bool {
	err := try()
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline); err = try() {
		if rec.t.Failed() { // Whatever is broken may never mend.
			return false
		}
		time.Sleep(100 * time.Millisecond)
	}
	rec.check(honestFailure, err == nil, "for %v, could not %s: %v", patience, what, err)
	return err == nil
}

// planted starts every secret that the test chooses.
const planted = "planted-secret-"

// secrets adds the test bed's S3 key, and the start of any token that lakegate issues.
var secrets = [][]byte{[]byte(planted), []byte("adminsecret"), []byte("eyJhbGciOi")}

// mustKnow fails the run if checkSecrets would miss a secret that the test did not choose.
func (rec *record) mustKnow(what, secret string) {
	if !slices.ContainsFunc(secrets, func(known []byte) bool { return bytes.Contains([]byte(secret), known) }) {
		rec.t.Errorf("the check for secrets does not know %s", what)
	}
}

func (rec *record) checkSecrets(where string, output []byte) {
	var leak []byte
	for _, secret := range secrets {
		if i := bytes.Index(output, secret); i >= 0 {
			leak = output[max(0, i-300):min(len(output), i+100)]
		}
	}
	rec.check(noSecrets, leak == nil, "in %s: %s", where, leak)
}

// tally is a set of counters.
type tally[K comparable] struct {
	mu     sync.Mutex
	counts map[K]int
}

// add returns the new count. Adding 0 makes a key known.
func (t *tally[K]) add(key K, n int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[K]int{}
	}
	t.counts[key] += n
	return t.counts[key]
}

func (t *tally[K]) all() map[K]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

func (t *tally[K]) of(key K) int { return t.add(key, 0) }

func (t *tally[K]) total() (sum int) {
	for _, n := range t.all() {
		sum += n
	}
	return sum
}

// lacking returns the known keys that have not been counted.
func (t *tally[K]) lacking() []K {
	counts := t.all()
	return slices.DeleteFunc(slices.Collect(maps.Keys(counts)), func(key K) bool { return counts[key] > 0 })
}

func (rec *record) acknowledged() int { return int(rec.clock.Load()) }

// await waits for about n more commits, or only a few if what follows is overdue. It reports whether ctx is still live.
// With commits for a clock, a run has the same mix of work and faults on any machine.
func (rec *record) await(ctx context.Context, r *rand.Rand, n int, overdue bool) bool {
	if overdue {
		n = 40
	}
	for until := rec.acknowledged() + n/2 + r.IntN(n); rec.acknowledged() < until; {
		if !pause(ctx, 200*time.Millisecond) {
			return false
		}
	}
	return true
}
