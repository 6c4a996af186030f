package cli

import (
	"fmt"
	"io"
	"net/http"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func lsCommand() *cobra.Command {
	var c client
	var dropped bool
	cmd := &cobra.Command{
		Use:   "ls [NAME]",
		Short: "List catalogs, namespaces, tables and views, or dropped tables",
		Long: `List the catalogs, or what is directly in a catalog or namespace.

With --dropped, list the dropped tables at any depth under NAME, newest first.
'lakegate undrop' brings back one that is still kept.`,
		Example: `  lakegate ls
  lakegate ls lake.sales
  lakegate ls lake --dropped`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var suffix string
			if len(args) > 0 {
				query, err := nameQuery(args[0])
				if err != nil {
					return err
				}
				suffix = "?" + query.Encode()
			}
			if dropped {
				return show(cmd, &c, http.MethodGet, "dropped"+suffix, printDropped)
			}
			return show(cmd, &c, http.MethodGet, "objects"+suffix, printEntries)
		},
	}
	c.addFlags(cmd)
	cmd.Flags().BoolVar(&dropped, "dropped", false, "list dropped tables")
	return cmd
}

// show makes one call, and prints its reply.
func show[Reply any](cmd *cobra.Command, c *client, method, path string, text func(io.Writer, Reply) error) error {
	var reply Reply
	if err := c.call(cmd.Context(), method, path, &reply); err != nil {
		return err
	}
	if c.json {
		return printJSON(cmd.OutOrStdout(), reply)
	}
	return text(cmd.OutOrStdout(), reply)
}

func printEntries(out io.Writer, list admin.Entries) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, e := range list.Entries {
		fmt.Fprintf(w, "%s\t%s\n", e.Kind, printable(e.Name))
	}
	return w.Flush()
}

func printDropped(out io.Writer, list admin.DroppedTables) error {
	if len(list.Tables) == 0 {
		_, err := fmt.Fprintln(out, "No dropped table is kept.")
		return err
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "NAME\tID\tSTATE\tDROPPED\tKEPT UNTIL\tTHEN")
	for _, t := range list.Tables {
		then := "forgotten"
		if t.Purge {
			then = "purged"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", printable(t.Name), printable(t.UUID), t.State,
			t.DroppedAt.Format(time.RFC3339), t.KeptUntil.Format(time.RFC3339), then)
	}
	return w.Flush()
}
