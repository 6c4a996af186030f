package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func searchCommand() *cobra.Command {
	var (
		c     client
		in    string
		limit int
	)
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find namespaces, tables and views by a part of their name",
		Long: `Find namespaces, tables and views by a part of their name, in any case and in
every catalog. The closest matches come first.

A search that is cut short says so. If a catalog or namespace could not be
searched, what was found elsewhere is printed, and the exit status is 1.`,
		Example: `  lakegate search order
  lakegate search sales.order --in hive --limit 500`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			query := url.Values{}
			switch {
			case args[0] == "":
				return usageError{errors.New("the text to search for is empty")}
			case limit < 1:
				return usageError{errors.New("--limit: must be at least 1")}
			case cmd.Flags().Changed("in"):
				if query, err = nameQuery(in); err != nil {
					return fmt.Errorf("--in: %w", err)
				}
			}
			query.Set("q", args[0])
			query.Set("limit", strconv.Itoa(limit))
			var found admin.Matches
			if err := c.call(cmd.Context(), http.MethodGet, "search?"+query.Encode(), &found); err != nil {
				return err
			}
			return c.printMatches(cmd, found)
		},
	}
	c.addFlags(cmd)
	cmd.Flags().StringVar(&in, "in", "", "search only the catalog or namespace with this `NAME`")
	cmd.Flags().IntVar(&limit, "limit", 100, "print at most `N` matches, up to 1000")
	_ = cmd.RegisterFlagCompletionFunc("in", c.completeNameFlag) // the flag is there
	return cmd
}

func (c *client) printMatches(cmd *cobra.Command, found admin.Matches) (err error) {
	if c.json {
		err = printJSON(cmd.OutOrStdout(), found)
	} else {
		err = printEntries(cmd.OutOrStdout(), found.Entries)
	}
	if found.CutShort != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "There may be more: %s.\n", printable(found.CutShort))
	} else if len(found.Entries)+len(found.Failures) == 0 && !c.json {
		fmt.Fprintln(cmd.ErrOrStderr(), "No name matches.")
	}
	for _, f := range found.Failures {
		err = errors.Join(err, fmt.Errorf("%s could not be searched: %s", printable(f.Name), printable(f.Error)))
	}
	return err
}
