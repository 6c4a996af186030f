package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/config"
)

func restoreCommand() *cobra.Command {
	var (
		into          stateFlags
		final, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty state from a backup",
		Long: `Fill an empty state from a backup, all of it or nothing.

The state is the one that serve would use with the same --config or --data
(default ` + config.DefaultData + `), in SQLite or PostgreSQL, whichever the backup came
from. No server may be using it.

A native table goes back to the version that it had at the backup. Purges that had
not begun are called off, since their tables may have been brought back, unless
--final says that the old server did nothing after the backup.`,
		Example: `  lakegate restore --data ./restored lakegate.backup
  lakegate restore --config replicas.yaml --final lakegate.backup`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			place, err := into.place()
			if err != nil {
				return err
			}
			f, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer f.Close()
			restored, err := place.Restore(cmd.Context(), f, final)
			if err != nil {
				return fmt.Errorf("restore %s: %w", args[0], err)
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), restored)
			}
			text := "Restored " + describeBackup(restored.Summary) + ".\n"
			if n := restored.PurgesCalledOff; n > 0 {
				text += fmt.Sprintf("Purges called off, whose files stay: %d.\n", n)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
	into.add(cmd, "fill")
	cmd.Flags().BoolVar(&final, "final", false, "the backup was taken after the old server had stopped for good: keep its purges")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
