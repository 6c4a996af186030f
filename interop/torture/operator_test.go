//go:build interop

package torture

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"time"

	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// operator runs the recycler, and looks after the ledger.
type operator struct {
	*site
	// The recycler's work, by operation.
	tables, troubled, deleted tally[jobs.Operation]

	finished map[string]bool // jobs
	entries  map[string]admin.Commit
}

func newOperator(s *site) *operator {
	return &operator{site: s, finished: map[string]bool{}, entries: map[string]admin.Commit{}}
}

var recycling = []jobs.Operation{jobs.Expire, jobs.Orphans, jobs.Purge}

// lacking names the jobs that have yet to delete a file.
func (op *operator) lacking() (names []string) {
	for _, operation := range recycling {
		if op.deleted.of(operation) == 0 {
			names = append(names, "a file deleted by "+string(operation))
		}
	}
	return names
}

// employ ignores errors: under faults, whatever fails is simply done again.
func (op *operator) employ(c *crew) {
	for _, src := range op.sources {
		c.repeat(src.catalog+" recycler", func(ctx context.Context, r *rand.Rand) {
			for _, operation := range []jobs.Operation{jobs.Orphans, jobs.Expire, jobs.Expire} {
				if op.await(ctx, r, 400, op.deleted.of(operation) == 0) {
					_ = op.recycle(ctx, pick(r, op.replicas()), operation, pick(r, src.live()).String())
				}
			}
		})
	}
	c.repeat("operator", func(ctx context.Context, r *rand.Rand) {
		pause(ctx, 2*time.Second)
		_ = op.readJobs()
		_ = op.readLedger()
		pick(r, op.replicas()).admin(http.MethodGet, "status") // for its secrets
	})
}

// recycle runs a job that deletes, and waits for its end.
func (op *operator) recycle(ctx context.Context, r *replica, operation jobs.Operation, name string) error {
	age := "older_than=1ms&keep=3"
	if operation == jobs.Orphans {
		age = "older_than=" + orphanAge.String()
	}
	var job jobs.Job
	if err := r.admin(http.MethodPost, fmt.Sprintf("%s/apply?name=%s&%s", operation, name, age)).decode(&job); err != nil {
		return err
	}
	op.insist(fmt.Sprint("finish the job ", operation, " ", name), func() error {
		if err := op.steady.admin(http.MethodGet, "jobs/"+job.ID+"?wait=1s").decode(&job); err != nil {
			return err
		}
		if job.Finished.IsZero() && ctx.Err() == nil {
			return fmt.Errorf("it is %s", job.State)
		}
		return nil
	})
	return nil
}

// readJobs counts the work of the jobs that have finished.
func (op *operator) readJobs() error {
	var page admin.Jobs
	if err := op.steady.admin(http.MethodGet, "jobs").decode(&page); err != nil {
		return err
	}
	for _, job := range page.Jobs {
		if !job.Finished.IsZero() && !op.finished[job.ID] {
			op.finished[job.ID] = true
			op.tables.add(job.Operation, int(job.Tasks))
			op.troubled.add(job.Operation, int(job.Troubled))
			op.deleted.add(job.Operation, int(job.Files))
		}
	}
	return nil
}

// readLedger notes each entry's state, and fails if one is open. It closes those that can no longer be on their way.
func (op *operator) readLedger() (err error) {
	var list admin.Commits
	if err := op.steady.admin(http.MethodGet, "commits").decode(&list); err != nil {
		return err
	}
	for _, e := range list.Commits {
		op.entries[e.ID] = e
		switch ledger.State(e.State) {
		case ledger.Open:
			err = fmt.Errorf("an entry is open: %+v", e)
		case ledger.Abandoned:
			if time.Since(e.UpdatedAt) > 5*settleTimeout {
				op.steady.admin(http.MethodPost, "commits/"+e.ID+"/close")
			}
		default:
		}
	}
	return err
}

// finish waits until every doubt is settled. It is for when the faults have ended.
func (op *operator) finish() {
	op.insist("settle every doubt", op.readLedger)
	op.insist("list the jobs", op.readJobs)
}

var namesEntry = regexp.MustCompile(`entry ([0-9a-f-]{36})`)

// checkLedger holds the ledger's verdicts against the tables' histories.
func (op *operator) checkLedger() {
	for _, e := range op.entries {
		for _, file := range e.Files {
			_, wasCurrent := op.current.Load(file)
			op.check(atomicCommits, !wasCurrent || ledger.State(e.State) != ledger.Refused, "%s was a table's, despite %+v", file, e)
		}
	}
	for _, value := range op.snapshots.Range {
		s := value.(*snapshot)
		// An entry speaks for one copy of a request.
		if match := namesEntry.FindStringSubmatch(s.text); match != nil && s.outcome == unknown && !s.resent {
			e, listed := op.entries[match[1]]
			if !listed { // as after a kill while the state database was down
				continue
			}
			state := ledger.State(e.State)
			untrue := state == ledger.Applied && s.verdict == ruledOut || state == ledger.Refused && s.verdict == landed
			op.check(atomicCommits, !untrue, "the table's history contradicts %+v about %v", e, s)
		}
	}
}
