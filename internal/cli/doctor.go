package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/app"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/doctor"
)

func doctorCommand() *cobra.Command {
	var (
		file     string
		flags    config.Flags
		patience time.Duration
		asJSON   bool
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each source, store and credential, and say what to change",
		Long: `Try each source, store and credential, and say what to change.

Give it the same configuration as serve, and run it as the server's user. The server may be running.
Unless a catalog is read_only, it makes and removes a file in each location, and a lock
and a view on each metastore. It exits with 1 if something must change.`,
		Example: `  lakegate doctor --config lakegate.yaml
  lakegate doctor --hms thrift://localhost:9083 --location /srv/warehouse`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if patience <= 0 {
				return usageError{errors.New("--timeout must be above zero")}
			}
			cfg, err := config.Load(file, flags)
			if err != nil {
				return blameConfig(file, err)
			}
			out := cmd.OutOrStdout()
			var printErr error
			report, err := app.Doctor(cmd.Context(), cfg, patience, func(s doctor.Section) {
				if !asJSON {
					printErr = errors.Join(printErr, printSection(out, s))
				}
			})
			verdict := verdictOf(report)
			if asJSON {
				printErr = printJSON(out, report)
			} else if verdict == nil && printErr == nil {
				_, printErr = fmt.Fprintf(out, "Nothing must change; %s.\n", count(int64(report.Warnings), "warning"))
			}
			return errors.Join(verdict, err, printErr)
		},
	}
	f := cmd.Flags()
	f.StringVar(&file, "config", "", "read settings from this YAML `FILE`")
	f.StringVar(&flags.Data, "data", "", "try this `DIR` for state (default "+config.DefaultData+")")
	f.StringSliceVar(&flags.HMS, "hms", nil, "try the Hive Metastore at this `URI`")
	f.StringVar(&flags.Location, "location", "", "try this `LOCATION` for new tables; required with --hms")
	f.DurationVar(&patience, "timeout", 30*time.Second, "give up on a server after this `DURATION`")
	f.BoolVar(&asJSON, "json", false, "print the report as JSON")
	return cmd
}

func verdictOf(report doctor.Report) error {
	switch {
	case report.Interrupted:
		return errors.New("interrupted, so some checks were not made")
	case report.Failures > 0:
		return fmt.Errorf("%s failed; %s", count(int64(report.Failures), "check"), count(int64(report.Warnings), "warning"))
	default:
		return nil
	}
}

var findingStyles = map[doctor.Status]style{doctor.OK: green, doctor.Skipped: faint, doctor.Warning: yellow, doctor.Failure: red}

// printSection pads to a fixed width, since each section is printed before the next is known.
func printSection(out io.Writer, s doctor.Section) error {
	if len(s.Findings) == 0 {
		return nil
	}
	const checkWidth = len("conditional alter")
	t := newTable(out)
	for _, f := range s.Findings {
		t.add("", fmt.Sprintf("%-4s", f.Status), fmt.Sprintf("%-*s", checkWidth, f.Check), strings.Join(strings.Fields(f.Detail), " "))
		t.paint(1, findingStyles[f.Status])
		if f.Advice != "" {
			t.add("", "", "", "-> "+f.Advice)
			t.paint(3, bold)
		}
	}
	_, headErr := fmt.Fprintln(out, paletteOf(out).paint(bold, printable(s.Subject)))
	tableErr := t.flush()
	_, err := fmt.Fprintln(out)
	return errors.Join(headErr, tableErr, err)
}
