//go:build interop

package torture

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/objstore"
)

// files is an engine's own access to storage, which meets no faults.
type files interface {
	// prepare readies the folder of a new table.
	prepare(location string) error
	put(location string, data []byte) error
	exists(location string) (bool, error)
	// remove leaves what it cannot delete, as Java does.
	remove(locations ...string)
}

// disk syncs nothing, since no machine is crashed.
type disk struct{}

func pathOf(location string) string { return filepath.Clean(strings.TrimPrefix(location, "file:")) }

// prepare leaves an old orphan, since a short run is over before any other has aged.
func (d disk) prepare(location string) error {
	orphan, past := pathOf(location+"/data/orphan.parquet"), time.Now().Add(-time.Hour)
	return errors.Join(os.MkdirAll(filepath.Dir(orphan), 0o700), d.put(orphan, nil), os.Chtimes(orphan, past, past))
}

func (disk) put(location string, data []byte) error {
	return os.WriteFile(pathOf(location), data, 0o600)
}

func (disk) exists(location string) (bool, error) {
	_, err := os.Stat(pathOf(location))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (disk) remove(locations ...string) {
	for _, location := range locations {
		_ = os.Remove(pathOf(location))
	}
}

type bucket struct{ objects *objstore.Client }

func (bucket) prepare(string) error { return nil }

func (b bucket) put(location string, data []byte) error {
	return b.objects.Put(context.Background(), location, data)
}

func (b bucket) exists(location string) (bool, error) {
	return b.objects.Exists(context.Background(), location)
}

func (b bucket) remove(locations ...string) { _ = b.objects.Delete(context.Background(), locations...) }
