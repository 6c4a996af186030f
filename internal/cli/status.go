package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/server/admin"
)

func statusCommand() *cobra.Command {
	var c client
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each source's health and freshness, and each credential's expiry",
		Long: `Show each source's health and freshness, its writes in doubt, and each
credential's expiry.

The figures are those of the replica that answers, since it started. It asks
each source that it has not just heard from, and waits 3 s at most. So the
command works while a source is down, and then too exits with 0.`,
		Example: `  lakegate status
  lakegate status --server https://gate.example.com --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, &c, http.MethodGet, "status?probe=true", func(out io.Writer, s admin.Status) error { return printStatus(out, s, time.Now()) })
		},
	}
	c.addFlags(cmd)
	return cmd
}

func printStatus(out io.Writer, status admin.Status, now time.Time) error {
	if err := flushAll(sourcesOf(out, status.Catalogs, now), cachesOf(out, status.Catalogs), credentialsOf(out, status.Credentials, now)); err != nil {
		return err
	}
	notes := []string{fmt.Sprintf("The cache holds %s of %s.", bytesOf(status.Cache.SizeBytes), bytesOf(status.Cache.MaxBytes))}
	if r := status.Reload; r != nil && r.Error != "" {
		notes = append(notes, fmt.Sprintf("The reload of %s ago failed, so the old settings are in force: %s", between(r.At, now), printable(r.Error)))
	}
	for _, c := range status.Catalogs {
		for _, note := range catalogNotes(c) {
			notes = append(notes, printable(c.Name)+" "+note)
		}
	}
	for _, c := range status.Credentials {
		if c.Error != "" {
			notes = append(notes, fmt.Sprintf("%s last failed to renew %s ago: %s", printable(c.Name), between(c.FailedAt, now), printable(c.Error)))
		}
	}
	_, err := fmt.Fprintf(out, "\n%s\n", strings.Join(notes, "\n"))
	return err
}

func sourcesOf(out io.Writer, catalogs []admin.CatalogStatus, now time.Time) *table {
	t := newTable(out, "CATALOG", "TYPE", "SOURCE", "FOR", "DOUBTS", "ACCESS", "THRIFT")
	for _, c := range catalogs {
		access, since := "read-write", "-"
		if c.ReadOnly {
			access = "read-only"
		}
		if !c.Health.Since.IsZero() {
			since = between(c.Health.Since, now)
		}
		t.add(c.Name, c.Type, c.Health.State, since, orDash(c.Doubts, strconv.Itoa), access, cmp.Or(c.ThriftListen, "-"))
		t.paint(2, map[string]style{admin.SourceUp: green, admin.SourceDown: red}[c.Health.State])
		if c.Doubts != nil && *c.Doubts > 0 {
			t.paint(4, yellow)
		}
	}
	return t
}

func cachesOf(out io.Writer, catalogs []admin.CatalogStatus) *table {
	t := newTable(out, "CACHE OF", "CONSISTENCY", "CACHING", "CURSOR", "LAG", "HITS", "MISSES", "BYPASSED", "HIT RATE")
	for _, catalog := range catalogs {
		c := catalog.Cache
		if c == nil {
			continue
		}
		caching := "no"
		if c.Caching {
			caching = "yes"
		}
		lag := orDash(c.LagSeconds, func(s float64) string {
			return time.Duration(s * float64(time.Second)).Round(time.Millisecond).String()
		})
		t.add(catalog.Name, c.Consistency, caching, orDash(c.Cursor, func(id int64) string { return fmt.Sprint(id) }), lag,
			fmt.Sprint(c.Hits), fmt.Sprint(c.Misses), fmt.Sprint(c.Bypassed), fmt.Sprintf("%.1f%%", 100*c.HitRate))
	}
	return t
}

func credentialsOf(out io.Writer, credentials []admin.Credential, now time.Time) *table {
	t := newTable(out, "CREDENTIAL", "KIND", "STATE", "EXPIRES")
	for _, c := range credentials {
		expires := "-"
		if c.ExpiresAt.After(now) {
			expires = "in " + between(now, c.ExpiresAt)
		} else if !c.ExpiresAt.IsZero() {
			expires = between(c.ExpiresAt, now) + " ago"
		}
		state, colour := stateOf(c)
		t.add(c.Name, c.Kind, state, expires)
		t.paint(2, colour)
	}
	return t
}

func stateOf(c admin.Credential) (string, style) {
	switch {
	case c.Usable && c.Failures == 0:
		return "ok", green
	case c.Usable:
		return "not renewing", yellow
	case c.Failures == 0 && c.RenewedAt.IsZero() && c.ExpiresAt.IsZero():
		return "not obtained yet", plain
	default:
		return "unusable", red
	}
}

// catalogNotes returns sentences that lack their subject, the catalog.
func catalogNotes(catalog admin.CatalogStatus) (notes []string) {
	if catalog.Health.State == admin.SourceDown {
		notes = append(notes, "is down: "+printable(catalog.Health.Error))
	}
	if n := catalog.Doubts; n != nil && *n > 0 {
		notes = append(notes, fmt.Sprintf("has %s in doubt: see 'lakegate commits'.", count(int64(*n), "write")))
	}
	c := catalog.Cache
	if c == nil {
		return notes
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
