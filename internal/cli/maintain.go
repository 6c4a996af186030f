package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
)

const aboutJobs = `NAME is a table, a namespace with all that is nested in it, or a catalog. The
server does the work, and the command waits for it. The exit status is 1 if
`

func orphansCommand() *cobra.Command {
	var o order
	cmd := &cobra.Command{
		Use:   "orphans NAME",
		Short: "Find the files that no table needs, and with --apply delete them",
		Long: `Find the files in a table's location that nothing needs, such as those of failed
writes, and uploads that were never finished. With --apply, delete them.

` + aboutJobs + `any table stopped or failed. Ctrl-C cancels a report, but not --apply.`,
		Example: `  lakegate orphans lake.sales.orders
  lakegate orphans lake.sales --older-than 7d --apply`,
	}
	cmd.Flags().StringVar(&o.olderThan, "older-than", "", "take only files older than this `AGE`, at least recycler.min_age (default 3d)")
	cmd.Flags().BoolVar(&o.apply, "apply", false, "delete the files")
	return o.command(jobs.Orphans, cmd)
}

func expireCommand() *cobra.Command {
	var o order
	cmd := &cobra.Command{
		Use:   "expire NAME",
		Short: "Find the snapshots that are past keeping, and with --apply remove them",
		Long: `Find the snapshots, branches and tags that are past keeping, and the files that
only they need. With --apply, remove them. The defaults are each table's
history.expire.* properties, and a branch's own settings outrank the flags.

` + aboutJobs + `any table stopped or failed. Ctrl-C cancels a report, but not --apply.`,
		Example: `  lakegate expire lake.sales.orders
  lakegate expire lake --older-than 7d --keep 10 --apply`,
	}
	cmd.Flags().StringVar(&o.olderThan, "older-than", "", "take only snapshots older than this `AGE`")
	cmd.Flags().IntVar(&o.keep, "keep", 0, "keep the newest `N` snapshots of each branch, whatever their age")
	cmd.Flags().BoolVar(&o.apply, "apply", false, "remove the snapshots and delete their files")
	return o.command(jobs.Expire, cmd)
}

func checkCommand() *cobra.Command {
	return new(order).command(jobs.Check, &cobra.Command{
		Use:   "check NAME",
		Short: "Check that every file which a table needs is there",
		Long: `Check that every file which a table needs is there, with the right size, and
name the newest snapshot that is whole. Nothing is changed.

` + aboutJobs + `any file is missing, has the wrong size or could not be verified.`,
		Example: `  lakegate check lake.sales.orders`,
	})
}

// order is the command line of a job.
type order struct {
	olderThan string
	keep      int
	apply     bool
}

func (o *order) command(operation jobs.Operation, cmd *cobra.Command) *cobra.Command {
	c := client{timeout: time.Hour} // a catalog is listed before its job starts
	c.addFlags(cmd)
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), c.completeName
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := o.path(operation, args[0], cmd.Flags().Changed)
		if err != nil {
			return err
		}
		var job jobs.Job
		if err := c.call(cmd.Context(), http.MethodPost, path, &job); err != nil {
			if cmd.Context().Err() != nil {
				return errors.New("interrupted: 'lakegate jobs' shows whether the job had started")
			}
			return err
		}
		ended, err := c.await(cmd, job)
		if err != nil {
			return c.leave(cmd.Context(), job, err)
		}
		return c.conclude(cmd, ended)
	}
	return cmd
}

func (o *order) path(operation jobs.Operation, name string, given func(flag string) bool) (string, error) {
	query, err := nameQuery(name)
	if err != nil {
		return "", err
	}
	if given("older-than") {
		var age config.Duration
		if err := age.UnmarshalText([]byte(o.olderThan)); err != nil {
			return "", usageError{fmt.Errorf("--older-than: %w", err)}
		}
		query.Set("older_than", time.Duration(age).String())
	}
	if given("keep") {
		if o.keep < 1 {
			return "", usageError{errors.New("--keep: must be at least 1")}
		}
		query.Set("keep", strconv.Itoa(o.keep))
	}
	path := string(operation)
	if o.apply {
		path += "/apply"
	}
	return path + "?" + query.Encode(), nil
}
