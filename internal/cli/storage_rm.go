package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/objstore"
)

// removal is what rm did, or would do.
type removal struct {
	Applied bool `json:"applied"`
	objstore.Totals
	Failures []failedKey `json:"failures,omitempty"`
	// Error says why the work is incomplete.
	Error string `json:"error,omitempty"`
}

type failedKey struct {
	Location string `json:"location"`
	Error    string `json:"error"`
}

func (r removal) String() string {
	text := fmt.Sprintf("%s %s (%s)", r.verb(), count(r.Deleted, "object"), bytesOf(r.Bytes))
	if r.Spared > 0 {
		text += fmt.Sprintf(", sparing %d newer", r.Spared)
	}
	if r.Failed > 0 {
		text += fmt.Sprintf("; %d failed", r.Failed)
	}
	return text
}

func (r removal) verb() string {
	if r.Applied {
		return "deleted"
	}
	return "would delete"
}

func (t *storageTool) rmCommand() *cobra.Command {
	var (
		recursive, apply bool
		spareAfter       time.Time
	)
	cmd := &cobra.Command{
		Use:   "rm LOCATION",
		Short: "Delete an object, or all that is in a folder",
		Long: `Delete an object, or all that is in a folder.

With -r it only reports what it would delete, until you add --apply.
It does not check whether a table needs the files.`,
		Example: `  lakegate storage rm s3://bucket/lake/notes.txt --config lakegate.yaml
  lakegate storage rm -r s3://bucket/scratch/ --older-than 7d --apply --config lakegate.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: t.run(func(ctx context.Context, locations []string) error {
			switch {
			case recursive:
				return t.removeAll(ctx, locations[0], objstore.DeleteAllOptions{DryRun: !apply, SpareAfter: spareAfter})
			case !spareAfter.IsZero():
				return usageError{errors.New("--older-than needs -r")}
			default:
				return t.remove(ctx, locations[0])
			}
		}),
	}
	f := cmd.Flags()
	f.BoolVarP(&recursive, "recursive", "r", false, "delete all that is under the location")
	f.BoolVar(&apply, "apply", false, "with -r, really delete")
	f.Func("older-than", "with -r, spare objects younger than this `AGE`, such as 12h or 3d", func(text string) error {
		var age config.Duration
		err := age.UnmarshalText([]byte(text))
		spareAfter = time.Now().Add(-time.Duration(age))
		return err
	})
	return cmd
}

// remove looks first, since a store reports success for deleting what is not there.
func (t *storageTool) remove(ctx context.Context, location string) error {
	var object objstore.Object
	if isLink(location) {
		location = strings.TrimRight(location, "/") // which a shell adds to a link to a folder
	} else {
		var err error
		if object, err = t.client.Stat(ctx, location); err != nil {
			return err
		}
	}
	if object.Folder {
		return fmt.Errorf("%q is a folder; add -r to delete what is in it", location)
	}
	if err := t.client.Delete(ctx, location); err != nil {
		return err
	}
	done := removal{Applied: true, Totals: objstore.Totals{Deleted: 1, Bytes: object.Size}}
	return t.print(done, done.String()+"\n")
}

// isLink reports whether location is a local symbolic link, which Stat would look through.
func isLink(location string) bool {
	l, err := objstore.ParseLocation(location)
	if err != nil || l.Scheme != objstore.SchemeFile {
		return false
	}
	info, err := os.Lstat(path.Join("/", l.Key))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (t *storageTool) removeAll(ctx context.Context, prefix string, opts objstore.DeleteAllOptions) error {
	if objstore.Within(prefix, "file:///") {
		return usageError{errors.New("rm -r does not take the root of the file system")}
	}
	if isLink(prefix) {
		return fmt.Errorf("%q is a link; name the folder that it leads to, or leave out -r to delete the link", prefix)
	}
	result := removal{Applied: !opts.DryRun}
	var soFar atomic.Pointer[removal]
	soFar.Store(new(result))
	t.progress.start(func() string { return soFar.Load().String() })
	opts.Report = func(entry objstore.Entry, err error, totals objstore.Totals) {
		soFar.Store(&removal{Applied: result.Applied, Totals: totals})
		switch {
		case err != nil && t.json:
			result.Failures = append(result.Failures, failedKey{entry.Location, err.Error()})
		case err != nil:
			fmt.Fprintln(t.log, printable(err.Error()))
		case opts.DryRun && !t.json && !entry.Folder:
			fmt.Fprintln(t.out, printable(entry.Location))
		}
	}

	var err error
	result.Totals, err = t.client.DeleteAll(ctx, prefix, opts)
	text := result.String()
	if err != nil {
		result.Error = err.Error()
	} else if opts.DryRun && result.Deleted > 0 {
		text += "; add --apply to do so"
	}
	return errors.Join(err, t.print(result, text+"\n"))
}
