package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
)

// maxWait keeps a request that waits for a job from holding up a graceful stop.
const maxWait = time.Second

// Job is the reply to a request that starts, reads or steers a job.
type Job struct {
	jobs.Job
	Running []jobs.Task `json:"running,omitempty"`
}

// Jobs is a page of GET /admin/v1/jobs, newest first.
type Jobs struct {
	Jobs []jobs.Job `json:"jobs"`
	Next string     `json:"next,omitempty"` // the next page's "before"
}

// Tasks is a page of GET /admin/v1/jobs/{id}/tables. The next one is "after" its last number.
type Tasks struct {
	Tables []jobs.Task `json:"tables"`
}

// TaskFiles is a page of GET /admin/v1/jobs/{id}/tables/{number}/files.
type TaskFiles struct {
	Files []jobs.File `json:"files"`
	Next  int64       `json:"next,omitzero"` // the next page's "from"
}

// JobRoutes returns the routes that read and steer jobs. A job is shown to those who may read all that it names.
func JobRoutes(queue *jobs.Queue, g *guard.Guard) []Route {
	j := jobDesk{queue, g}
	return []Route{
		{"GET /admin/v1/jobs", "list-jobs", auth.Read, nil, j.list},
		{"GET /admin/v1/jobs/{id}", "show-job", auth.Read, j.nameOfJob("wait"), j.show},
		{"GET /admin/v1/jobs/{id}/tables", "show-job", auth.Read, j.nameOfJob("after"), j.tasks},
		{"GET /admin/v1/jobs/{id}/tables/{number}/files", "show-job", auth.Read, j.nameOfJob("from"), j.files},
		{"POST /admin/v1/jobs/{id}/pause", "pause-job", auth.Admin, j.nameOfJob(), steer(queue.Pause)},
		{"POST /admin/v1/jobs/{id}/resume", "resume-job", auth.Admin, j.nameOfJob(), steer(queue.Resume)},
		{"POST /admin/v1/jobs/{id}/cancel", "cancel-job", auth.Read, j.nameOfJob(), j.cancel},
	}
}

type jobDesk struct {
	queue *jobs.Queue
	guard *guard.Guard
}

func (j jobDesk) nameOfJob(optional ...string) func(*http.Request) ([]string, error) {
	return func(r *http.Request) ([]string, error) {
		if _, err := queryOf(r, optional...); err != nil {
			return nil, err
		}
		job, err := j.queue.Job(r.Context(), r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return names.Parse(job.Name)
	}
}

func (j jobDesk) list(r *http.Request, _ []string) (_ any, err error) {
	query, err := queryOf(r, "before", "unfinished")
	if err != nil {
		return nil, err
	}
	if query.Has("before") && uuid.Validate(query.Get("before")) != nil {
		return nil, errs.Invalid.Errorf("before: want the id of a job, got %q", query.Get("before"))
	}
	var page []jobs.Job
	var list Jobs
	if query.Get("unfinished") == "true" {
		page, err = j.queue.Unfinished(r.Context())
	} else if page, err = j.queue.Jobs(r.Context(), query.Get("before")); len(page) > 0 {
		list.Next = page[len(page)-1].ID
	}
	for _, job := range page {
		if name, err := names.Parse(job.Name); err == nil && j.guard.Allows(r.Context(), auth.Read, name...) {
			list.Jobs = append(list.Jobs, job)
		}
	}
	return list, err
}

func (j jobDesk) show(r *http.Request, _ []string) (any, error) {
	wait, err := durationIn(r.URL.Query(), "wait")
	if err != nil {
		return nil, err
	}
	var job Job
	if job.Job, err = j.queue.Await(r.Context(), r.PathValue("id"), min(wait, maxWait)); err == nil && job.Finished.IsZero() {
		job.Running, err = j.queue.RunningTasks(r.Context(), job.ID)
	}
	return job, err
}

func (j jobDesk) tasks(r *http.Request, _ []string) (any, error) {
	after, err := wholeNumber("after", r.URL.Query().Get("after"))
	if err != nil {
		return nil, err
	}
	tasks, err := j.queue.Tasks(r.Context(), r.PathValue("id"), after)
	return Tasks{Tables: tasks}, err
}

func (j jobDesk) files(r *http.Request, _ []string) (any, error) {
	number, err := wholeNumber("the table's number", r.PathValue("number"))
	if err != nil {
		return nil, err
	}
	from, err := wholeNumber("from", r.URL.Query().Get("from"))
	if err != nil {
		return nil, err
	}
	files, next, err := j.queue.Files(r.Context(), r.PathValue("id"), number, from)
	return TaskFiles{Files: files, Next: next}, err
}

// cancel lets a reader call off a report of their own.
func (j jobDesk) cancel(r *http.Request, name []string) (any, error) {
	ctx := r.Context()
	job, err := j.queue.Job(ctx, r.PathValue("id"))
	if err == nil && (job.Apply || job.By != auth.RequestOf(ctx).Caller.Name) {
		err = j.guard.Require(ctx, "cancel-job", auth.Admin, name...)
	}
	if err != nil {
		return nil, err
	}
	return j.queue.Cancel(ctx, job.ID)
}

func steer(do func(ctx context.Context, id string) (jobs.Job, error)) func(*http.Request, []string) (any, error) {
	return func(r *http.Request, _ []string) (any, error) { return do(r.Context(), r.PathValue("id")) }
}
