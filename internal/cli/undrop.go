package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/admin"
)

func undropCommand() *cobra.Command {
	var c client
	var id, as string
	cmd := &cobra.Command{
		Use:   "undrop TABLE",
		Short: "Bring back a dropped table",
		Long: `Bring back a dropped table, as it was when it was dropped.

That works until recycler.keep_dropped has passed. 'lakegate ls --dropped' lists
the tables, with their ids.`,
		Example: `  lakegate undrop lake.sales.orders
  lakegate undrop lake.sales.orders --as lake.sales.orders_old`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := nameQuery(args[0])
			if err != nil {
				return err
			}
			if id != "" {
				query.Set("id", id)
			} else if cmd.Flags().Changed("id") {
				return usageError{errors.New("--id: want a table's UUID, as 'lakegate ls --dropped' shows it")}
			}
			if cmd.Flags().Changed("as") {
				if _, err := names.Parse(as); err != nil {
					return usageError{fmt.Errorf("--as: %w", err)}
				}
				query.Set("as", as)
			}
			return show(cmd, &c, http.MethodPost, "undrop?"+query.Encode(), func(w io.Writer, t admin.Undropped) error {
				_, err := fmt.Fprintf(w, "Restored %s from %s\n", printable(t.Name), printable(t.MetadataLocation))
				return err
			})
		},
	}
	c.addFlags(cmd)
	cmd.Flags().StringVar(&id, "id", "", "the `UUID` of the table, if several had the name (default: the one dropped last)")
	cmd.Flags().StringVar(&as, "as", "", "bring it back as this `TABLE`, in the same catalog")
	_ = cmd.RegisterFlagCompletionFunc("as", c.completeNameFlag) // the flag is there
	return cmd
}
