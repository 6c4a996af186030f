package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/server/admin"
)

const exampleJob = "0199c82c-c000-7c4e-9d3a-5b1f0e6a2d47"

func jobsCommand() *cobra.Command {
	var c client
	var limit int
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List the recycler's jobs; show, pause, resume or cancel one",
		Long: `List the recycler's jobs on all replicas, newest first: every one that is
unfinished, and the latest others.

  running     being worked on, or waiting for a worker
  paused      stopped between batches, until it is resumed
  cancelling  stopping between batches, for good; then it is cancelled
  done        each table was done, or skipped for a reason
  failed      a table stopped or failed: 'lakegate jobs show' says why`,
		Example: `  lakegate jobs
  lakegate jobs --limit 100 --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if limit < 0 {
				return usageError{errors.New("--limit: must not be negative")}
			}
			list, err := c.listJobs(cmd.Context(), limit)
			if err != nil {
				return err
			}
			if c.json {
				return printJSON(cmd.OutOrStdout(), admin.Jobs{Jobs: list})
			}
			return printJobs(cmd.OutOrStdout(), list...)
		},
	}
	c.addFlags(cmd)
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most `N` finished jobs")
	cmd.AddCommand(c.showJobCommand(),
		c.steerJobCommand("pause", "Stop a job between batches, until it is resumed"),
		c.steerJobCommand("resume", "Let a paused job go on"),
		c.steerJobCommand("cancel", "Stop a job between batches, for good"))
	return cmd
}

func (c *client) listJobs(ctx context.Context, limit int) ([]jobs.Job, error) {
	var unfinished admin.Jobs
	if err := c.call(ctx, http.MethodGet, "jobs?unfinished=true", &unfinished); err != nil {
		return nil, err
	}
	var list []jobs.Job
	for path := "jobs"; len(list) < limit; {
		var page admin.Jobs
		if err := c.call(ctx, http.MethodGet, path, &page); err != nil {
			return nil, err
		}
		list = append(list, slices.DeleteFunc(page.Jobs, func(j jobs.Job) bool { return j.Finished.IsZero() })...)
		if page.Next == "" {
			break
		}
		path = "jobs?before=" + url.QueryEscape(page.Next)
	}
	list = append(list[:min(limit, len(list))], unfinished.Jobs...)
	slices.SortStableFunc(list, func(a, b jobs.Job) int { return strings.Compare(b.ID, a.ID) })
	return slices.CompactFunc(list, func(a, b jobs.Job) bool { return a.ID == b.ID }), nil // one may have finished meanwhile
}

func (c *client) showJobCommand() *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print what a job did to each table, and each file that it deleted",
		Long: `Print what a job did to each table, and each file that it deleted or reported.

A file that is still "deleting" in a finished job was in a batch whose answer was
lost with its process. If it was still there afterwards, it is listed again.`,
		Example:           "  lakegate jobs show " + exampleJob + " --wait",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			var job jobs.Job
			if err := c.call(cmd.Context(), http.MethodGet, jobPath(args[0]), &job); err != nil {
				return err
			}
			if !wait {
				return c.printJob(cmd, job)
			}
			job, err := c.await(cmd, job)
			if cmd.Context().Err() != nil {
				return errors.New("interrupted: the job goes on")
			} else if err != nil {
				return err
			}
			return c.conclude(cmd, job)
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until it has finished, and exit 1 unless all went well")
	return cmd
}

func (c *client) steerJobCommand(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " ID",
		Short:             short,
		Example:           "  lakegate jobs " + verb + " " + exampleJob,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, c, http.MethodPost, jobPath(args[0])+"/"+verb, func(out io.Writer, job jobs.Job) error { return printJobs(out, job) })
		},
	}
}

func printJobs(out io.Writer, list ...jobs.Job) error {
	if len(list) == 0 {
		_, err := fmt.Fprintln(out, "There are no jobs.")
		return err
	}
	t := newTable(out, "ID", "STATE", "STARTED", "OPERATION", "NAME", "BY", "TABLES", "FILES", "SIZE")
	for _, j := range list {
		operation := string(j.Operation)
		if !j.Apply && j.Operation != jobs.Check {
			operation += " (report)"
		}
		t.add(j.ID, string(j.State), j.Created.Format(time.RFC3339), operation, j.Name, cmp.Or(j.By, "-"),
			fmt.Sprintf("%d/%d", j.Ended, j.Tasks), fmt.Sprint(j.Files), bytesOf(j.Bytes))
		if j.State == jobs.Failed {
			t.paint(1, red)
		}
	}
	return t.flush()
}
