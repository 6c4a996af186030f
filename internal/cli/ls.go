package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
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
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: c.completeName,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			name, query := "", url.Values{}
			if len(args) > 0 {
				name = args[0]
				if query, err = nameQuery(name); err != nil {
					return err
				}
			}
			if dropped {
				return show(cmd, &c, http.MethodGet, "dropped?"+query.Encode(), printDropped)
			}
			entries, err := c.list(cmd.Context(), name)
			if err != nil {
				return err
			}
			if c.json {
				return printJSON(cmd.OutOrStdout(), admin.Entries{Entries: entries, Total: len(entries)})
			}
			return printEntries(cmd.OutOrStdout(), entries)
		},
	}
	c.addFlags(cmd)
	cmd.Flags().BoolVar(&dropped, "dropped", false, "list dropped tables")
	return cmd
}

// listPage is how many entries one call asks for.
const listPage = "5000"

// list returns all that is directly in a catalog or namespace, or with no name the catalogs.
func (c *client) list(ctx context.Context, name string) (entries []admin.Entry, _ error) {
	query := url.Values{"limit": {listPage}}
	if name != "" {
		query.Set("name", name)
	}
	for {
		var page admin.Entries
		if err := c.call(ctx, http.MethodGet, "objects?"+query.Encode(), &page); err != nil {
			return nil, err
		}
		if entries = append(entries, page.Entries...); page.Next == "" {
			return entries, nil
		}
		query.Set("after", page.Next)
	}
}

func printEntries(out io.Writer, entries []admin.Entry) error {
	t := newTable(out)
	for _, e := range entries {
		t.add(e.Kind, e.Name)
		t.paint(0, faint)
	}
	return t.flush()
}

func printDropped(out io.Writer, list admin.DroppedTables) error {
	if len(list.Tables) == 0 {
		_, err := fmt.Fprintln(out, "No dropped table is kept.")
		return err
	}
	t := newTable(out, "NAME", "ID", "STATE", "DROPPED", "KEPT UNTIL", "THEN")
	for _, d := range list.Tables {
		then := "forgotten"
		if d.Purge {
			then = "purged"
		}
		t.add(d.Name, d.UUID, d.State, d.DroppedAt.Format(time.RFC3339), d.KeptUntil.Format(time.RFC3339), then)
	}
	return t.flush()
}
