package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/objstore"
)

func (t *storageTool) cpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cp SOURCE TARGET",
		Short: "Copy an object, between stores or to and from local files",
		Long: `Copy an object, between stores or to and from local files.

A TARGET that ends in "/", or is a local folder, gets the source's name. "-" is
standard input or output. The target is replaced whole, or not at all.`,
		Example: `  lakegate storage cp notes.txt s3://bucket/lake/ --config lakegate.yaml
  lakegate storage cp s3://bucket/lake/notes.txt - --config lakegate.yaml`,
		Args: cobra.ExactArgs(2),
		RunE: t.run(func(ctx context.Context, locations []string) error { return t.copy(ctx, locations[0], locations[1]) }),
	}
}

func (t *storageTool) copy(ctx context.Context, source, target string) error {
	if target == standardStream && t.json {
		return usageError{errors.New("standard output cannot take both the object and --json")}
	}
	if t.isFolder(ctx, target) {
		if source == standardStream {
			return usageError{errors.New("a copy of standard input needs a name")}
		}
		target = objstore.Join(target, path.Base(source))
	}

	content, whole := t.in, ""
	if source != standardStream {
		object, err := t.client.Open(ctx, source, objstore.Span{})
		if err != nil {
			return err
		}
		defer object.Close()
		if object.Object.Folder {
			return fmt.Errorf("%q is a folder, and cp copies one object", source)
		}
		if content = object; object.Object.Size >= 0 {
			whole = " of " + bytesOf(object.Object.Size)
		}
	}
	if target == standardStream {
		_, err := io.Copy(t.out, content)
		return err
	}

	var copied atomic.Int64
	t.progress.start(func() string { return "copied " + bytesOf(copied.Load()) + whole })
	counter := writerFunc(func(p []byte) (int, error) {
		copied.Add(int64(len(p)))
		return len(p), nil
	})
	if err := t.client.Upload(ctx, target, io.TeeReader(content, counter)); err != nil {
		return err
	}
	return t.print(struct {
		Source string `json:"source"`
		Target string `json:"target"`
		Bytes  int64  `json:"bytes"`
	}{source, target, copied.Load()}, fmt.Sprintf("copied %s to %s\n", bytesOf(copied.Load()), printable(target)))
}

// isFolder asks no store, as a credential may allow writing and nothing else.
func (t *storageTool) isFolder(ctx context.Context, location string) bool {
	l, err := objstore.ParseLocation(location)
	switch {
	case err != nil:
		return false
	case l.Key == "" || strings.HasSuffix(l.Key, "/"):
		return true
	case l.Scheme != objstore.SchemeFile:
		return false
	}
	object, err := t.client.Stat(ctx, location)
	return err == nil && object.Folder
}
