package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/app"
	"github.com/lakegate/lakegate/internal/backup"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/state"
)

// stateFlags name a state as serve's flags do.
type stateFlags struct{ file, data string }

func (s *stateFlags) add(cmd *cobra.Command, verb string) {
	cmd.Flags().StringVar(&s.file, "config", "", verb+" the state that this YAML `FILE` names")
	cmd.Flags().StringVar(&s.data, "data", "", verb+" the state in this `DIR`")
}

func (s *stateFlags) place() (state.Place, error) {
	cfg, err := config.Load(s.file, config.Flags{Data: s.data})
	if err != nil {
		return state.Place{}, err
	}
	if s.data != "" && cfg.State != nil {
		return state.Place{}, usageError{fmt.Errorf("--data names a state in SQLite, and %s one in PostgreSQL: give one of them", s.file)}
	}
	return app.StateOf(cfg), nil
}

func backupCommand() *cobra.Command {
	var (
		c      client
		direct stateFlags
	)
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save lakegate's state to a file",
		Long: `Save lakegate's state to a file, with every commit that was acknowledged before.

It asks a running server, which goes on serving. With --config or --data it reads
the state itself, whether or not a server is running. FILE is replaced only by a
whole backup, and only its owner can read it. It holds no secret, no configuration
and none of the tables' files.`,
		Example: `  lakegate backup lakegate.backup
  lakegate backup --data ./lakegate-data lakegate.backup`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			write := c.downloadBackup
			if direct != (stateFlags{}) {
				if c.server != "" {
					return usageError{errors.New("give --server, or else --config or --data")}
				}
				place, err := direct.place()
				if err != nil {
					return err
				}
				write = place.Backup
			}
			summary, err := saveBackup(cmd.Context(), args[0], write)
			if err != nil {
				return err
			}
			if c.json {
				return printJSON(cmd.OutOrStdout(), summary)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s: %s.\n", args[0], describeBackup(summary))
			return err
		},
	}
	c.addFlags(cmd)
	direct.add(cmd, "ask no server, and read")
	return cmd
}

func (c *client) downloadBackup(ctx context.Context, to io.Writer) error {
	resp, err := c.open(ctx, http.MethodPost, "backup")
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(to, resp.Body)
	return err
}

// saveBackup puts a backup at path once it is on disk, and has been read back whole.
func saveBackup(ctx context.Context, path string, write func(context.Context, io.Writer) error) (summary backup.Summary, _ error) {
	if err := checkReplaceable(path); err != nil {
		return summary, err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*") // with mode 0600
	if err != nil {
		return summary, fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if err := write(ctx, f); err != nil {
		return summary, err
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return summary, err
	}
	if summary, err = backup.Verify(f); err != nil {
		return summary, fmt.Errorf("nothing was saved: %w (the server's log may say why)", err)
	}
	if err := f.Sync(); err != nil {
		return summary, err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return summary, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return summary, err
	}
	return summary, errors.Join(folder.Sync(), folder.Close())
}

// checkReplaceable keeps a slip from replacing state.db, a config file or a device.
func checkReplaceable(path string) error {
	if path == "-" {
		return usageError{errors.New("a backup is read back before it counts, so it needs a file: to name one -, write ./-")}
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file: name the file to write", path)
	case info.Size() == 0: // as mktemp leaves it
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := backup.NewReader(f); err != nil {
		return fmt.Errorf("%s exists, and is not a backup that this lakegate could replace: remove it, or name another file", path)
	}
	return nil
}

func describeBackup(s backup.Summary) string {
	return fmt.Sprintf("the state as of %s (native namespaces: %d, native tables and views: %d, dropped tables: %d, jobs: %d)",
		s.CreatedAt.Format(time.RFC3339), s.Rows["namespaces"], s.Rows["objects"], s.Rows["dropped_tables"], s.Rows["jobs"])
}
