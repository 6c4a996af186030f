package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/app"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/internal/objstore"
)

// standardStream stands for standard input or output, in place of a location.
const standardStream = "-"

// storageTool is what the storage commands share.
type storageTool struct {
	configFile string
	json       bool

	// These are set while a command runs.
	cfg      *config.Config
	login    *kerberos.Login // nil unless HDFS may need it
	client   *objstore.Client
	progress *progress
	in       io.Reader
	out, log io.Writer
}

func storageCommand() *cobra.Command {
	tool := &storageTool{}
	cmd := &cobra.Command{
		Use:   "storage",
		Short: "List, copy and delete objects, with no server",
		Long: `List, copy and delete objects, with no server.

A LOCATION is a local path, an hdfs:// URL, or a URL under a prefix in the config file's "storage".`,
		Example: `  lakegate storage ls s3://bucket/lake/ --config lakegate.yaml`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError{errors.New("storage needs a command: ls, stat, cp, rm or info")}
		},
	}
	cmd.PersistentFlags().StringVar(&tool.configFile, "config", "", "read stores and credentials from this YAML `FILE`")
	cmd.PersistentFlags().BoolVar(&tool.json, "json", false, "print JSON")
	cmd.AddCommand(tool.lsCommand(), tool.statCommand(), tool.cpCommand(), tool.rmCommand(), tool.infoCommand())
	return cmd
}

// run makes a command of work, whose arguments are all locations.
func (t *storageTool) run(work func(ctx context.Context, locations []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		for i, arg := range args {
			if arg == standardStream && cmd.Name() == "cp" {
				continue
			}
			if args[i], err = locationOf(arg); err != nil {
				return usageError{err}
			}
		}
		defer t.logOut()
		if err := t.open(args, cmd.ErrOrStderr()); err != nil {
			return err
		}
		t.progress = newProgress(terminal(cmd.ErrOrStderr()))
		defer t.progress.stop()
		t.in, t.out, t.log = cmd.InOrStdin(), t.progress.above(cmd.OutOrStdout()), t.progress.above(cmd.ErrOrStderr())
		if err := errors.Join(work(cmd.Context(), args), t.client.Close()); err != nil {
			return printableError{err}
		}
		return nil
	}
}

// open connects only to the stores of locations, so that no other's credential is asked for.
func (t *storageTool) open(locations []string, stderr io.Writer) (err error) {
	if t.cfg, err = config.Load(t.configFile, config.Flags{}); err != nil {
		return err
	}
	var needed []config.Storage
	for _, location := range locations {
		store, ok := t.cfg.StorageFor(location)
		switch {
		case ok && !slices.Contains(needed, store):
			needed = append(needed, store)
		case ok, location == standardStream, app.IsHDFS(location), objstore.Within("file:///", location):
		case t.configFile == "":
			return usageError{fmt.Errorf("to reach %q, give --config with a file that has it under storage", location)}
		default:
			return fmt.Errorf("%s has no prefix under storage that holds %q", t.configFile, location)
		}
	}
	t.cfg.Storage = needed
	log := slog.New(slog.DiscardHandler) // a failure that matters ends the command, and is printed then
	if t.cfg.Log.Level <= slog.LevelDebug {
		log = app.NewLogger(t.cfg.Log, stderr)
	}
	if slices.ContainsFunc(locations, app.IsHDFS) {
		if t.login, err = app.LogIn(t.cfg, log); err != nil {
			return err
		}
	}
	t.client, err = app.OpenStorage(t.cfg, locations, t.login, log, nil)
	return err
}

func (t *storageTool) logOut() {
	if t.login != nil {
		t.login.Close()
	}
}

var urlStart = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)

// locationOf checks a URL, or makes a path absolute.
func locationOf(arg string) (string, error) {
	if arg == "" { // as from an unset shell variable; it must not mean the current folder
		return "", errors.New("a location is empty")
	}
	if urlStart.MatchString(arg) {
		_, err := objstore.ParseLocation(arg)
		if err == nil && !objstore.Within(arg, arg) {
			err = fmt.Errorf(`location %q has a ".." part`, arg)
		}
		return arg, err
	}
	path, err := absolute(arg)
	if strings.HasSuffix(arg, "/") && path != "/" {
		path += "/"
	}
	return path, err
}

// absolute is [filepath.Abs], but has ".." lead where it does for the system:
// after a link, to the parent of the link's target.
func absolute(path string) (string, error) {
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = dir + "/" + path
	}
	last := strings.LastIndex(path+"/", "/../")
	if last < 0 {
		return filepath.Clean(path), nil
	}
	end := last + len("/..")
	dir, err := filepath.EvalSymlinks(path[:end])
	return filepath.Join(dir, path[end:]), err
}

// print writes v as JSON if that was asked for, and otherwise text.
func (t *storageTool) print(v any, text string) error {
	if !t.json {
		_, err := io.WriteString(t.out, text)
		return err
	}
	encoder := json.NewEncoder(t.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// printableError guards the terminal from a store's words.
type printableError struct{ error }

func (e printableError) Unwrap() error { return e.error }

func (e printableError) Error() string {
	lines := strings.Split(e.error.Error(), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}
