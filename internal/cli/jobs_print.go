package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// printJob prints a job with its whole record, of which it holds a page at a time.
func (c *client) printJob(cmd *cobra.Command, job jobs.Job) error {
	w := bufio.NewWriter(cmd.OutOrStdout())
	write := c.writeJobText
	if c.json {
		write = c.writeJobJSON
	}
	return errors.Join(write(cmd.Context(), w, job), w.Flush())
}

func (c *client) tasksOf(ctx context.Context, job jobs.Job) iter.Seq2[jobs.Task, error] {
	return func(yield func(jobs.Task, error) bool) {
		for last := int64(0); last < job.Tasks; {
			var page admin.Tasks
			err := c.call(ctx, http.MethodGet, fmt.Sprintf("%s/tables?after=%d", jobPath(job.ID), last), &page)
			if err == nil && len(page.Tables) == 0 {
				err = errors.New("the job's record has been pruned")
			}
			if err != nil {
				yield(jobs.Task{}, err)
				return
			}
			for _, task := range page.Tables {
				if last = task.Number; !yield(task, nil) {
					return
				}
			}
		}
	}
}

func (c *client) filesOf(ctx context.Context, job jobs.Job, task jobs.Task) iter.Seq2[jobs.File, error] {
	return func(yield func(jobs.File, error) bool) {
		for from, more := int64(0), task.HasRecord; more; {
			var page admin.TaskFiles
			if err := c.call(ctx, http.MethodGet, fmt.Sprintf("%s/tables/%d/files?from=%d", jobPath(job.ID), task.Number, from), &page); err != nil {
				yield(jobs.File{}, err)
				return
			}
			for _, f := range page.Files {
				if !yield(f, nil) {
					return
				}
			}
			from, more = page.Next, page.Next != 0
		}
	}
}

// streamed is an array that is encoded as it arrives. One that breaks off is not valid JSON.
type streamed[T any] iter.Seq2[T, error]

func (s streamed[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for v, err := range s {
		if err == nil {
			err = json.MarshalEncode(enc, v)
		}
		if err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndArray)
}

func (c *client) writeJobJSON(ctx context.Context, w *bufio.Writer, job jobs.Job) error {
	type table struct {
		jobs.Task
		Record streamed[jobs.File] `json:"files"`
	}
	whole := struct {
		jobs.Job
		Tables streamed[table] `json:"tables"`
	}{job, func(yield func(table, error) bool) {
		for task, err := range c.tasksOf(ctx, job) {
			if !yield(table{task, streamed[jobs.File](c.filesOf(ctx, job, task))}, err) {
				return
			}
		}
	}}
	if err := json.MarshalWrite(w, whole, jsontext.WithIndent("  ")); err != nil {
		return err
	}
	return w.WriteByte('\n')
}

func (c *client) writeJobText(ctx context.Context, w *bufio.Writer, job jobs.Job) error {
	removable := job.Files > 0
	for task, err := range c.tasksOf(ctx, job) {
		if err != nil {
			return err
		}
		for f, err := range c.filesOf(ctx, job, task) {
			if err != nil {
				return err
			}
			size := "?"
			if f.Size >= 0 {
				size = fmt.Sprint(f.Size)
			}
			fmt.Fprintf(w, "%-12s %12s  %s  (%s)\n", f.Outcome, size, printable(f.Location), printable(f.Reason))
		}
		fmt.Fprintf(w, "%s: %s\n", printable(task.Name), describeTask(job, task))
		removable = removable || len(task.Snapshots)+len(task.Refs) > 0
	}
	fmt.Fprintf(w, "Job %s, %s: %s, in %s.\n", job.ID, job.State, totalOf(job, job.Files, job.Bytes), count(job.Tasks, "table"))
	if removable && !job.Apply && job.Operation != jobs.Check {
		fmt.Fprintln(w, "Nothing was changed. To go ahead, add --apply.")
	}
	return nil
}

func describeTask(job jobs.Job, task jobs.Task) string {
	var parts []string
	if task.State != jobs.Done {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s: %s", task.State, printable(task.Reason)), ": "))
	}
	if len(task.Snapshots)+len(task.Refs) > 0 {
		removed := count(int64(len(task.Snapshots)), "snapshot")
		if len(task.Refs) > 0 {
			removed += " and the refs " + printable(strings.Join(task.Refs, ", "))
		}
		parts = append(parts, removed+tense(job, " expired", " would expire"))
	}
	switch {
	case job.Operation != jobs.Check && (task.State == jobs.Done || task.Files > 0):
		parts = append(parts, totalOf(job, task.Files, task.Bytes))
	case task.State == jobs.Done:
		parts = append(parts, "whole, with "+count(task.Checked, "file"))
	case task.WholeSnapshot != nil:
		parts = append(parts, fmt.Sprint("the newest whole snapshot is ", *task.WholeSnapshot))
	}
	if task.State == jobs.Done && task.Reason != "" {
		parts = append(parts, printable(task.Reason))
	}
	return strings.Join(parts, "; ")
}

func totalOf(job jobs.Job, files, bytes int64) string {
	if job.Operation == jobs.Check {
		return count(files, "problem")
	}
	return fmt.Sprintf("%s (%s) %s", count(files, "file"), bytesOf(bytes), tense(job, "deleted", "would be deleted"))
}

func tense(job jobs.Job, applied, reported string) string {
	if job.Apply {
		return applied
	}
	return reported
}
