package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func statusCommand() *cobra.Command {
	var c client
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each catalog, and how fresh and useful its cache is",
		Long: `Show each catalog, and how fresh and useful its cache is.

The figures are those of the replica that answers, since it started. No
metastore is asked, so the command works while one is down.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var status admin.Status
			if err := c.call(cmd.Context(), http.MethodGet, "status", &status); err != nil {
				return err
			}
			if c.json {
				return printJSON(cmd.OutOrStdout(), status)
			}
			return printStatus(cmd.OutOrStdout(), status)
		},
	}
	c.addFlags(cmd)
	return cmd
}

func printStatus(out io.Writer, status admin.Status) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "CATALOG\tTYPE\tACCESS\tTHRIFT\tCONSISTENCY\tCACHING\tCURSOR\tLAG\tHITS\tMISSES\tBYPASSED\tHIT RATE")
	for _, c := range status.Catalogs {
		access := "read-write"
		if c.ReadOnly {
			access = "read-only"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", c.Name, c.Type, access, cmp.Or(c.ThriftListen, "-"), cacheCells(c.Cache))
	}
	fmt.Fprintf(w, "\nThe cache holds %s of %s.\n", bytesOf(status.Cache.SizeBytes), bytesOf(status.Cache.MaxBytes))
	for _, c := range status.Catalogs {
		for _, note := range cacheNotes(c.Cache) {
			fmt.Fprintln(w, c.Name, note)
		}
	}
	return w.Flush()
}

func cacheCells(c *admin.CacheStatus) string {
	if c == nil {
		return strings.Repeat("-\t", 7) + "-"
	}
	caching, feed := "no", "-\t-"
	if c.Caching {
		caching = "yes"
	}
	if c.Cursor != nil && c.LagSeconds != nil {
		feed = fmt.Sprintf("%d\t%s", *c.Cursor, time.Duration(*c.LagSeconds*float64(time.Second)).Round(time.Millisecond))
	}
	return fmt.Sprintf("%s\t%s\t%s\t%d\t%d\t%d\t%.1f%%", c.Consistency, caching, feed, c.Hits, c.Misses, c.Bypassed, 100*c.HitRate)
}

// cacheNotes returns sentences that lack their subject, the catalog.
func cacheNotes(c *admin.CacheStatus) (notes []string) {
	if c == nil {
		return nil
	}
	if !c.Caching {
		notes = append(notes, "is not cached: "+printable(c.Reason))
	}
	if c.IDsRepeat {
		notes = append(notes, "has a server that repeats event ids, so a change can go unseen: its entries are only bounded by cache.unannounced_ttl.")
	}
	if c.Flushes > 0 {
		notes = append(notes, fmt.Sprintf("missed events, and so started afresh, %s.", count(c.Flushes, "time")))
	}
	if c.Verified > 0 {
		notes = append(notes, fmt.Sprintf("had %s read again, with %s.", count(c.Verified, "hit"), count(c.Differences, "difference")))
	}
	return notes
}
