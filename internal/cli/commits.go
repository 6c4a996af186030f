package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/server/admin"
)

func commitsCommand() *cobra.Command {
	var c client
	cmd := &cobra.Command{
		Use:   "commits",
		Short: "List the writes that are or were in doubt",
		Long: `List the writes that are or were in doubt, oldest first.

  open       still being settled: wait
  applied    it took effect: do not run it again
  refused    it never will: it is safe to run again
  abandoned  nothing can rule it out: check the table, then close the entry
  closed     an operator has dealt with it`,
		Example: `  lakegate commits
  lakegate commits close 0199c82c-c000-7c4e-9d3a-5b1f0e6a2d47`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, &c, http.MethodGet, "commits", func(out io.Writer, list admin.Commits) error { return printCommits(out, list.Commits...) })
		},
	}
	c.addFlags(cmd)
	cmd.AddCommand(&cobra.Command{
		Use:   "close ID",
		Short: "Note that an abandoned write has been dealt with",
		Long: `Note that an abandoned write has been dealt with.

No table or file changes. lakegate stops watching for the write, and if it was
a drop, lets the name be used again.`,
		Example:           `  lakegate commits close 0199c82c-c000-7c4e-9d3a-5b1f0e6a2d47`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			path := "commits/" + url.PathEscape(args[0]) + "/close"
			return show(cmd, &c, http.MethodPost, path, func(out io.Writer, closed admin.Commit) error { return printCommits(out, closed) })
		},
	})
	return cmd
}

func printCommits(out io.Writer, commits ...admin.Commit) error {
	if len(commits) == 0 {
		_, err := fmt.Fprintln(out, "No write is in doubt.")
		return err
	}
	t := newTable(out, "ID", "STATE", "AGE", "OPERATION", "CATALOG", "NAME", "EVIDENCE")
	for _, c := range commits {
		t.add(c.ID, c.State, (time.Duration(c.AgeSeconds) * time.Second).String(), c.Operation, c.Catalog, strings.Join(c.Names, ", "), c.Evidence)
		t.paint(1, map[ledger.State]style{ledger.Open: yellow, ledger.Abandoned: red}[ledger.State(c.State)])
	}
	return t.flush()
}
