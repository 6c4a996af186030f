package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// storeInfo is what info prints.
type storeInfo struct {
	Settings map[string]string `json:"settings"`
	// Versioning and Expiry are a state, or the reason that there is none.
	Versioning  string                   `json:"versioning"`
	Expiry      string                   `json:"expiry"`
	ExpiryRules []objstore.LifecycleRule `json:"expiry_rules,omitempty"`
}

func (t *storageTool) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info LOCATION",
		Short:   "Show a store's settings, its versioning and its expiry rules",
		Example: `  lakegate storage info s3://bucket/lake --config lakegate.yaml`,
		Args:    cobra.ExactArgs(1),
		RunE: t.run(func(ctx context.Context, locations []string) error {
			info := storeInfo{Settings: map[string]string{}}
			if store, ok := t.cfg.StorageFor(locations[0]); ok {
				info.Settings = store.Settings()
			} else if l, err := objstore.ParseLocation(locations[0]); err == nil {
				info.Settings["prefix"] = l.Store() + "/"
			}
			// The settings matter most when the store cannot be reached, so failures come last.
			var failures []error
			answer := func(text string, err error) string {
				switch {
				case err == nil:
					return text
				case errs.Is(err, errs.Unsupported):
					return "not supported"
				default:
					failures = append(failures, err)
					return "unknown"
				}
			}
			versioning, err := t.client.Versioning(ctx, locations[0])
			info.Versioning = answer(string(versioning), err)
			info.ExpiryRules, err = t.client.Lifecycle(ctx, locations[0])
			info.Expiry = answer(count(int64(len(info.ExpiryRules)), "rule"), err)
			return errors.Join(append(failures, t.print(info, info.String()))...)
		}),
	}
}

func (info storeInfo) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, key := range slices.Sorted(maps.Keys(info.Settings)) {
		fmt.Fprintf(table, "%s\t%s\n", key, printable(info.Settings[key]))
	}
	fmt.Fprintf(table, "\nversioning\t%s\nexpiry\t%s\n", printable(info.Versioning), info.Expiry)
	for _, rule := range info.ExpiryRules {
		fmt.Fprintf(table, "\t%s\n", printable(describeRule(rule)))
	}
	_ = table.Flush() // a Builder cannot fail
	return text.String()
}

func describeRule(rule objstore.LifecycleRule) string {
	var deeds []string
	after := func(deed string, days int) {
		if days > 0 {
			deeds = append(deeds, deed+" after "+count(int64(days), "day"))
		}
	}
	after("deletes objects", rule.ExpireDays)
	if !rule.ExpireOn.IsZero() {
		deeds = append(deeds, "deletes objects from "+rule.ExpireOn.UTC().Format(time.DateOnly))
	}
	after("deletes old versions", rule.ExpireOldVersionsDays)
	after("aborts uploads", rule.AbortUploadsDays)

	text := cmp.Or(rule.Prefix, "everywhere") + ": " + cmp.Or(strings.Join(deeds, ", "), "deletes nothing")
	if rule.Conditional {
		text += ", on further conditions"
	}
	if rule.ID != "" {
		text += " (" + rule.ID + ")"
	}
	if !rule.Enabled {
		text += " (disabled)"
	}
	return text
}
