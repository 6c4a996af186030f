package cli

import (
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/app"
	"github.com/lakegate/lakegate/internal/config"
)

func serveCommand() *cobra.Command {
	var (
		file     string
		flags    config.Flags
		insecure bool
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the Iceberg REST protocol and the Hive Metastore API",
		Long: `Serve the Iceberg REST protocol and the Hive Metastore API.

With no options there is one catalog, "lake", stored under --data.
With --hms it is a metastore's instead, "hive". A config file can define several,
and serve a metastore's catalog to Hive's clients as well.

SIGHUP reloads the config file. SIGTERM stops once the requests in flight have ended.`,
		Example: `  lakegate serve
  lakegate serve --hms thrift://localhost:9083 --location /srv/warehouse
  lakegate serve --config lakegate.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP) // at once, since by default one ends the process
			defer signal.Stop(hangups)

			reloads := &app.Reloads{Signals: hangups, Level: new(slog.LevelVar), Load: func() (*config.Config, error) { return config.Reload(file, flags) }}
			cfg, err := config.Load(file, flags)
			if err != nil {
				return blameConfig(file, err)
			}
			listener, err := app.Listen(cfg, insecure)
			if err != nil {
				return err
			}
			defer listener.Close()
			reloads.Level.Set(cfg.Log.Level)
			server, err := app.New(cmd.Context(), cfg, app.NewLoggerAt(reloads.Level, cfg.Log.Format, cmd.ErrOrStderr()))
			if err != nil {
				return err
			}
			return errors.Join(server.Serve(cmd.Context(), listener, insecure, reloads), server.Close())
		},
	}
	f := cmd.Flags()
	f.StringVar(&file, "config", "", "read settings from this YAML `FILE`")
	f.StringVar(&flags.Data, "data", "", "keep state in this `DIR` (default "+config.DefaultData+")")
	f.StringVar(&flags.Listen, "listen", "", "listen on this `ADDR` (default "+config.DefaultListen+")")
	f.StringSliceVar(&flags.HMS, "hms", nil, "serve the Hive Metastore at this `URI`; with several, fail over")
	f.StringVar(&flags.Location, "location", "", "put new tables under this `LOCATION`; required with --hms")
	f.BoolVar(&insecure, "insecure", false, "allow an address other than loopback, with no authentication")
	return cmd
}

// blameConfig takes a configuration that has no file to be wrong on the command line.
func blameConfig(file string, err error) error {
	if file == "" {
		return usageError{err}
	}
	return err
}
