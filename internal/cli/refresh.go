package cli

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func refreshCommand() *cobra.Command {
	var c client
	cmd := &cobra.Command{
		Use:   "refresh NAME",
		Short: "Make every replica forget what it has cached of a catalog, database or table",
		Long: `Make every replica forget what it has cached of a catalog, database or table.

It is for changes that no event announces, such as files written straight to
storage. The command waits for each replica that is alive, and fails if one is
late. NAME need not exist, since an absence is cached too.`,
		Example: `  lakegate refresh hive.sales.orders
  lakegate refresh hive`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := nameQuery(args[0])
			if err != nil {
				return err
			}
			return show(cmd, &c, http.MethodPost, "refresh?"+query.Encode(), func(out io.Writer, done admin.Refreshed) error {
				_, err := fmt.Fprintf(out, "Refreshed %s (id %s) on %s.\n", printable(done.Name), done.ID, count(int64(done.Replicas), "replica"))
				return err
			})
		},
	}
	c.addFlags(cmd)
	return cmd
}
