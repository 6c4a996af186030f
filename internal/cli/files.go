package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func filesCommand() *cobra.Command {
	c := client{timeout: time.Hour} // each partition takes a listing
	var partition string
	cmd := &cobra.Command{
		Use:   "files TABLE",
		Short: "List the data files of a Hive table or partition",
		Long: `List the data files of a Hive table or partition.

What Hive hides is left out: any file or folder whose name starts with _ or a
dot. A file that was written straight to storage shows within
cache.unannounced_ttl, or after 'lakegate refresh'.`,
		Example: `  lakegate files hive.sales.orders
  lakegate files hive.sales.visits --partition day=1/city=x`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := nameQuery(args[0])
			if err != nil {
				return err
			}
			if partition != "" {
				query.Set("partition", partition)
			} else if cmd.Flags().Changed("partition") {
				return usageError{errors.New("--partition: want a name such as day=1/city=x")}
			}
			return show(cmd, &c, http.MethodGet, "files?"+query.Encode(), printFiles)
		},
	}
	c.addFlags(cmd)
	cmd.Flags().StringVar(&partition, "partition", "", "list only the partition with this `NAME`")
	return cmd
}

func printFiles(out io.Writer, files admin.Files) error {
	width, total := 0, int64(0)
	for _, f := range files.Files {
		if f.Partition != "" {
			width = max(width, len(printable(f.Partition))+2)
		}
		total += f.Size
	}
	w := bufio.NewWriter(out)
	for _, f := range files.Files {
		fmt.Fprintf(w, "%s %12d  %-*s%s\n", f.Modified.Format(time.RFC3339), f.Size, width, printable(f.Partition), printable(f.Location))
	}
	fmt.Fprintf(w, "%s, %s, in %s (id %s)\n", count(int64(len(files.Files)), "file"), bytesOf(total), printable(files.Name), files.ID)
	return w.Flush()
}
