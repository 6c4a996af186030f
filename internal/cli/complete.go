package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// completionTime is how long a press of Tab may hold up a shell.
const completionTime = 5 * time.Second

// completeName completes a command's one argument with what the server has.
func (c *client) completeName(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return c.completeNameFlag(cmd, args, typed)
}

// completeNameFlag completes the last part of a name. After a catalog or a namespace it leaves room for a dot.
func (c *client) completeNameFlag(cmd *cobra.Command, _ []string, typed string) (found []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTime)
	defer cancel()
	parent := parentOf(typed)
	entries, err := c.list(ctx, parent)
	if err != nil {
		cobra.CompDebugln(err.Error(), false)
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	directive := cobra.ShellCompDirectiveNoFileComp
	for _, e := range entries {
		name := names.Format(e.Path[len(e.Path)-1])
		if parent != "" {
			name = parent + "." + name // as it was typed, or the shell would drop the offer
		}
		if !strings.HasPrefix(name, typed) || e.Name == parent || printable(name) != name {
			continue
		}
		found = append(found, cobra.CompletionWithDesc(name, e.Kind))
		if slices.Contains([]string{admin.KindCatalog, admin.KindNamespace}, e.Kind) {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
	}
	return found, directive
}

// completeCatalog completes a flag that takes the bare name of a catalog.
func (c *client) completeCatalog(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	found, _ := c.completeNameFlag(cmd, args, "")
	return found, cobra.ShellCompDirectiveNoFileComp
}

// parentOf returns what is before the last dot that is not in quotes.
func parentOf(typed string) string {
	for end := strings.LastIndex(typed, "."); end > 0; end = strings.LastIndex(typed[:end], ".") {
		if _, err := names.Parse(typed[:end]); err == nil {
			return typed[:end]
		}
	}
	return ""
}
