package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// objectJSON is an object as ls and stat print it.
type objectJSON struct {
	Location string    `json:"location"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	Version  string    `json:"version,omitempty"`
	Folder   bool      `json:"folder,omitempty"`
}

func objectAt(location string, o objstore.Object) objectJSON {
	if o.Folder {
		return objectJSON{Location: location, Folder: true}
	}
	return objectJSON{Location: location, Size: o.Size, Modified: o.Modified.UTC(), Version: o.Version}
}

func (t *storageTool) lsCommand() *cobra.Command {
	var recursive bool
	cmd := &cobra.Command{
		Use:   "ls LOCATION",
		Short: "List a folder",
		Example: `  lakegate storage ls ./lakegate-data/warehouse
  lakegate storage ls -r s3://bucket/lake/sales.db/ --config lakegate.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: t.run(func(ctx context.Context, locations []string) error {
			var listed atomic.Int64
			t.progress.start(func() string { return "listed " + count(listed.Load(), "object") })
			write, finish := t.writeLine, func() error { return nil }
			if t.json {
				write, finish = t.jsonArray()
			}
			for entry, err := range t.list(ctx, locations[0], recursive) {
				if err == nil {
					err = write(objectAt(entry.Location, entry.Object))
				}
				if err != nil {
					return err
				}
				listed.Add(1)
			}
			return finish()
		}),
	}
	cmd.Flags().BoolVarP(&recursive, "recursive", "r", false, "list every object, at any depth")
	return cmd
}

// list yields what is in a folder, or the object that has its name if it is empty.
func (t *storageTool) list(ctx context.Context, location string, recursive bool) iter.Seq2[objstore.Entry, error] {
	list := t.client.ListFolder
	if recursive {
		list = t.client.List
	}
	return func(yield func(objstore.Entry, error) bool) {
		empty := true
		for entry, err := range list(ctx, location) {
			if empty = false; !yield(entry, err) {
				return
			}
		}
		if !empty || strings.HasSuffix(location, "/") {
			return
		}
		// The top of a store is Invalid as the name of an object.
		object, err := t.client.Stat(ctx, location)
		if !object.Folder && !errs.Is(err, errs.NotFound) && !errs.Is(err, errs.Invalid) {
			yield(objstore.Entry{Location: location, Object: object}, err)
		}
	}
}

func (t *storageTool) writeLine(o objectJSON) error {
	modified, size := "", "folder"
	if !o.Folder {
		modified, size = o.Modified.Format(time.RFC3339), strconv.FormatInt(o.Size, 10)
	}
	_, err := fmt.Fprintf(t.out, "%20s %12s  %s\n", modified, size, printable(o.Location))
	return err
}

// jsonArray streams an array, a line at a time. Until finish it is not valid
// JSON, so no script can take a listing that broke off for a short one.
func (t *storageTool) jsonArray() (write func(objectJSON) error, finish func() error) {
	held := []byte("[") // the last line, which needs a comma only if another follows
	separator := ""
	write = func(o objectJSON) error {
		_, err := fmt.Fprintf(t.out, "%s%s\n", held, separator)
		if err == nil {
			held, err = json.Marshal(o)
		}
		separator = ","
		return err
	}
	return write, func() error {
		_, err := fmt.Fprintf(t.out, "%s\n]\n", held)
		return err
	}
}

func (t *storageTool) statCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stat LOCATION",
		Short:   "Describe an object",
		Example: `  lakegate storage stat s3://bucket/lake/notes.txt --config lakegate.yaml`,
		Args:    cobra.ExactArgs(1),
		RunE: t.run(func(ctx context.Context, locations []string) error {
			object, err := t.client.Stat(ctx, locations[0])
			if err != nil {
				return err
			}
			o := objectAt(locations[0], object)
			if o.Folder {
				return t.print(o, printable(o.Location)+" is a folder\n")
			}
			return t.print(o, fmt.Sprintf("location  %s\nsize      %d (%s)\nmodified  %s\nversion   %s\n",
				printable(o.Location), o.Size, bytesOf(o.Size), o.Modified.Format(time.RFC3339), printable(o.Version)))
		}),
	}
}
