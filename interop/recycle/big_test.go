//go:build interop

package recycle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/local"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

// The shape of a big table.
const (
	columns       = 20     // each with statistics in every manifest entry
	perFolder     = 1_000  // files
	perAppend     = 10_000 // files, which make one manifest and one snapshot
	filesToOrphan = 100
)

// bigTable is a table of empty data files on local disk.
type bigTable struct {
	name, folder string
	files        int
}

// openBigTable writes a table under warehouse, unless an earlier run has left it there.
func openBigTable(b *testing.B, warehouse string, files int) bigTable {
	b.Helper()
	name := fmt.Sprintf("files_%d", files)
	big := bigTable{name: name, folder: filepath.Join(warehouse, name), files: files}
	if _, err := os.Stat(strings.TrimPrefix(big.pointer(), "file://")); errors.Is(err, fs.ErrNotExist) {
		must(b, os.RemoveAll(big.folder))
		big.write(b)
	}
	return big
}

func (big bigTable) String() string { return onDisk + ".db." + big.name }

// pointer is the table's only metadata file, which is written last.
func (big bigTable) pointer() string {
	return "file://" + big.folder + "/metadata/00000-" + big.name + ".metadata.json"
}

func (big bigTable) write(b *testing.B) {
	store := drivertest.Client(b, "file://"+filepath.Dir(big.folder), local.New())
	definition := icebergtest.Definition(columns)
	definition.Location = "file://" + big.folder
	metadata, err := iceberg.NewTable(definition, uuid.NewString(), time.Now())
	must(b, err)
	for first := 0; first < big.files; first += perAppend {
		var files []reachtest.File
		for i := first; i < min(first+perAppend, big.files); i++ {
			files = append(files, reachtest.File{Location: big.touch(b, i), Absent: true})
			if i%filesToOrphan == 0 {
				big.touch(b, i)
			}
		}
		change, err := reachtest.Write(b.Context(), store, metadata, reachtest.Snapshot{Add: files})
		must(b, err)
		metadata, err = change.Apply(metadata, big.pointer(), time.Now())
		must(b, err)
	}
	must(b, store.Put(b.Context(), big.pointer(), metadata.JSON()))
}

// touch makes a file, named as Spark would name it, in the folder of the i'th. The store would sync each to disk.
func (big bigTable) touch(b *testing.B, i int) (location string) {
	folder := fmt.Sprintf("%s/data/batch=%04d", big.folder, i/perFolder)
	if i%perFolder == 0 {
		must(b, os.MkdirAll(folder, 0o700))
	}
	file := fmt.Sprintf("%s/%05d-%d-%s-0-00001.parquet", folder, i%perFolder, i, uuid.NewString())
	must(b, os.WriteFile(file, nil, 0o600))
	return "file://" + file
}
