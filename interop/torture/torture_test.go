//go:build interop

// Package torture runs two replicas on real servers under a stream of faults, and checks lakegate's five promises.
// docs/reliability.md describes the method.
package torture

import (
	"context"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

// A run goes on until it has reached all of these, and has seen every kind of fault and every route at work.
var (
	minTime    = flag.Duration("time", 10*time.Second, "the least time under faults")
	minCommits = flag.Int("commits", 0, "the least number of acknowledged commits")
	minFaults  = flag.Int("faults", 0, "the least number of faults")
)

// patience is how long anything may keep failing before it counts as stuck.
const patience = 5 * time.Minute

func TestTorture(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // The test shares its processors with the servers.
	metastores := []string{rig.Hive2}
	if rig.Full() {
		metastores = append(metastores, rig.Hive3)
	}
	progress("starting the servers")
	s := newSite(t, newRecord(t), metastores)
	op := newOperator(s)
	for _, src := range s.sources {
		src.populate()
	}

	progress("starting the faults")
	work, faults := newCrew(t), newCrew(t)
	defer work.stop()
	defer faults.stop()
	for _, src := range s.sources {
		src.employ(work)
	}
	op.employ(work)
	s.unleash(faults)

	samples := watch(s, op)
	progress("ending the faults")
	faults.stop()
	work.stop()
	progress("auditing")
	if !t.Failed() {
		s.checkRecovery()
		op.finish()
	}
	for _, src := range s.sources {
		src.auditAll()
	}
	op.checkLedger()
	s.checkOutput()
	samples.checkFlat(t)
	printReport(os.Stdout, s, op, samples)
}

// watch returns when the run has reached its goal or has failed. Meanwhile it samples the replica that is never killed.
func watch(s *site, op *operator) (samples usage) {
	began, reported := time.Now(), time.Now()
	var pace []int // the commits so far, at each tick
	for range time.Tick(time.Second) {
		age, commits, faults := time.Since(began), s.acknowledged(), s.faults.total()
		samples.take(s.steady, age, commits)
		if time.Since(reported) >= time.Minute {
			reported = time.Now()
			progress(fmt.Sprintf("%d commits, %d faults", commits, faults))
		}
		pace = append(pace, commits)
		if then := len(pace) - int(patience/time.Second); then >= 0 {
			s.check(honestFailure, commits > pace[then], "no commit was acknowledged for %v", patience)
		}
		awaited := slices.Concat(s.faults.lacking(), s.idleRoutes(), op.lacking())
		if len(awaited) > 0 && age > patience {
			s.t.Errorf("waited %v in vain for: %q", patience, awaited)
		}
		if s.t.Failed() || len(awaited) == 0 && age >= *minTime && commits >= *minCommits && faults >= *minFaults {
			break
		}
	}
	return samples
}

func progress(text string) { fmt.Println(time.Now().Format(time.TimeOnly), text) }

// crew is a set of goroutines that stop together.
type crew struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newCrew(t testing.TB) *crew {
	ctx, cancel := context.WithCancel(t.Context())
	return &crew{ctx: ctx, cancel: cancel}
}

// repeat runs step again and again. Its random choices follow from the seed and the name.
func (c *crew) repeat(name string, step func(context.Context, *rand.Rand)) {
	hash := fnv.New64()
	hash.Write([]byte(name))
	r := rand.New(rand.NewPCG(rig.Seed(), hash.Sum64()))
	c.running.Go(func() {
		for c.ctx.Err() == nil {
			step(c.ctx, r)
		}
	})
}

// stop waits for the steps that are under way.
func (c *crew) stop() {
	c.cancel()
	c.running.Wait()
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// about returns a random duration with that mean.
func about(r *rand.Rand, mean time.Duration) time.Duration {
	return time.Duration(r.Float64() * float64(2*mean))
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
