package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/server/admin"
)

const barWidth = 20

func jobPath(id string) string { return "jobs/" + url.PathEscape(id) }

// await returns a job once it has finished. The server answers as soon as it has.
func (c *client) await(cmd *cobra.Command, job jobs.Job) (jobs.Job, error) {
	var latest atomic.Pointer[admin.Job]
	latest.Store(&admin.Job{Job: job})
	bar := newProgress(terminal(cmd.ErrOrStderr()))
	bar.start(func() string { return progressOf(*latest.Load()) })
	defer bar.stop()

	for job.Finished.IsZero() {
		var now admin.Job
		if err := c.call(cmd.Context(), http.MethodGet, jobPath(job.ID)+"?wait=500ms", &now); err != nil {
			return job, err
		}
		if now.State == jobs.Paused && job.State != jobs.Paused {
			fmt.Fprintf(bar.above(cmd.ErrOrStderr()), "The job is paused. Waiting for 'lakegate jobs resume %s'.\n", job.ID)
		}
		latest.Store(&now)
		job = now.Job
	}
	return job, nil
}

// progressOf fits in 80 columns. The bar counts tables, and the part done of each that is being deleted from.
func progressOf(job admin.Job) string {
	done, step := float64(job.Ended), string(job.State)
	for _, task := range job.Running {
		switch p := task.Progress; {
		case p.Total > 0:
			done += min(1, float64(p.Done)/float64(p.Total))
			step = fmt.Sprintf("%s %d/%d", p.Step, p.Done, p.Total)
		case p.Done > 0:
			step = fmt.Sprintf("%s %d", p.Step, p.Done)
		case p.Step != "":
			step = p.Step
		}
	}
	filled := min(barWidth, int(barWidth*done/float64(max(1, job.Tasks))))
	return fmt.Sprintf("[%-*s] %d/%s, %s", barWidth, strings.Repeat("#", filled), job.Ended, count(job.Tasks, "table"), printable(step))
}

// leave says what becomes of a job that is no longer waited for. A report that nobody will read is cancelled.
func (c *client) leave(ctx context.Context, job jobs.Job, cause error) error {
	if ctx.Err() != nil {
		cause = errors.New("interrupted")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if !job.Apply && c.call(ctx, http.MethodPost, jobPath(job.ID)+"/cancel", new(jobs.Job)) == nil {
			return errors.New("interrupted: the job is cancelled, and had changed nothing")
		}
	}
	return fmt.Errorf(`%w
The job goes on in the server, even after a restart.
  To follow it: lakegate jobs show --wait %s
  To stop it:   lakegate jobs cancel %[2]s`, cause, job.ID)
}

// conclude prints a finished job, and fails unless all went well.
func (c *client) conclude(cmd *cobra.Command, job jobs.Job) error {
	switch err := c.printJob(cmd, job); {
	case err != nil:
		return err
	case job.State == jobs.Cancelled:
		return errors.New("the job was cancelled")
	case job.State != jobs.Done && job.Operation == jobs.Check:
		return fmt.Errorf("%d of %s did not pass the check", job.Troubled, count(job.Tasks, "table"))
	case job.State != jobs.Done:
		return fmt.Errorf("%d of %s stopped or failed", job.Troubled, count(job.Tasks, "table"))
	default:
		return nil
	}
}
