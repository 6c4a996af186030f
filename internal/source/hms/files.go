package hms

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivecache"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

const (
	// maxFiles bounds an answer, which is held in memory.
	maxFiles = 1_000_000
	// listers is how many partitions are listed at once.
	listers = 8
	// fileSize is what a File costs beyond its location's bytes.
	fileSize = stringSize + 32
)

var errTooManyFiles = errs.TooLarge.Errorf("more than %d files, which is the limit of one answer: "+
	"ask for one partition, or use 'lakegate storage ls'", maxFiles)

// File is a data file of a Hive table.
type File struct {
	Location string
	Size     int64
	Modified time.Time
}

// Folder holds the files of a partition, or of a table that has none. Callers share them, and must not change them.
type Folder struct {
	Partition string
	Files     []File // in the order of their locations
}

// FilesQuery asks for the data files of a Hive table.
type FilesQuery struct {
	Table     names.ID         // in the source
	Local     names.ID         // for messages
	Partition string           // like day=1/city=x, with the keys in any order or case; empty for all
	Storage   *objstore.Client // the same in every query
}

// Files lists a table's folders, in the order of their partitions' names.
//
// Each load asks the metastore for its own location. One that was read before
// the load began would be outside the fence, and could be stale.
func (c *Cached) Files(ctx context.Context, q FilesQuery) ([]Folder, error) {
	name, ok := tableName(q.Table)
	if !ok {
		return nil, catalog.Table.ErrMissing(q.Local)
	}
	l := fileLister{cached: c, storage: q.Storage, name: name}
	table, err := l.table(ctx)
	switch {
	case err != nil:
		return nil, fmt.Errorf("table %s: %w", q.Local, err)
	case !table.exists:
		return nil, catalog.Table.ErrMissing(q.Local)
	case table.unfit != "":
		return nil, errs.Unsupported.Errorf("%s %s", q.Local, table.unfit)
	case len(table.columns) == 0 && q.Partition != "":
		return nil, errs.Invalid.Errorf("table %s is not partitioned", q.Local)
	case len(table.columns) == 0:
		return []Folder{{Files: table.files}}, nil
	}

	var folders []Folder
	if q.Partition == "" {
		folders, err = l.allPartitions(ctx)
	} else {
		folders, err = l.onePartition(ctx, table.columns, q.Partition)
	}
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", q.Local, err)
	}
	return folders, nil
}

type fileLister struct {
	cached  *Cached
	storage *objstore.Client
	name    hive.TableName
}

// contents is what is cached of a table or a partition.
type contents struct {
	exists  bool
	unfit   string   // why a table has no folder to list
	columns []string // that a table is partitioned by; if there are any, it has no files of its own
	files   []File
}

func (c contents) item() cache.Item[contents] {
	size := 3*stringSize + cap(c.files)*fileSize
	for _, column := range c.columns {
		size += stringSize + len(column)
	}
	for _, f := range c.files {
		size += len(f.Location)
	}
	return cache.Item[contents]{Value: c, Size: int64(size)}
}

func (l fileLister) key(kind, partition string) string {
	return strings.Join([]string{kind, l.name.Database, l.name.Table, partition}, "\x00")
}

func (l fileLister) table(ctx context.Context) (contents, error) {
	const kind = "table files"
	return hivecache.Get(ctx, l.cached.Cache, hivecache.Read[contents]{
		Kind: kind, Key: l.key(kind, ""), About: l.name, Scope: l.cached.Scope(hive.TopicTable, l.name),
		Load: func(ctx context.Context) (cache.Item[contents], error) {
			e, err := l.cached.source.read(ctx, l.name)
			if e.table == nil {
				return contents{}.item(), err
			}
			c := contents{exists: true, unfit: whyNoFolder(e), columns: e.table.PartitionColumns()}
			if c.unfit == "" && len(c.columns) == 0 {
				c.files, err = l.list(ctx, e.table.Storage().Location())
			}
			return c.item(), err
		},
	})
}

func whyNoFolder(e entry) string {
	switch {
	case e.table.Type() == hive.VirtualView:
		return "is a view, and has no files"
	case strings.EqualFold(e.params[paramType], typeTable):
		return "is an Iceberg table: its manifests say which files it has, and its folder does not"
	default:
		return ""
	}
}

func (l fileLister) partition(ctx context.Context, name string) (contents, error) {
	const kind = "partition files"
	c, err := hivecache.Get(ctx, l.cached.Cache, hivecache.Read[contents]{
		Kind: kind, Key: l.key(kind, name), About: l.name, Scope: l.cached.Scope(hive.TopicPartitions, l.name, hive.KeyOfName(name)),
		Load: func(ctx context.Context) (cache.Item[contents], error) {
			p, err := l.cached.source.client.Partition(ctx, l.name, name)
			if err != nil || p == nil {
				return contents{}.item(), err
			}
			files, err := l.list(ctx, p.Storage().Location())
			return contents{exists: true, files: files}.item(), err
		},
	})
	if err != nil {
		return c, fmt.Errorf("partition %s: %w", name, err)
	}
	return c, nil
}

func (l fileLister) onePartition(ctx context.Context, columns []string, written string) ([]Folder, error) {
	name, ok := partitionName(columns, written)
	if !ok {
		return nil, errs.Invalid.Errorf("%q is not the name of a partition: want %s=VALUE", written, strings.Join(columns, "=VALUE/"))
	}
	c, err := l.partition(ctx, name)
	if err == nil && !c.exists {
		err = errs.NotFound.Errorf("partition %s does not exist", name)
	}
	return []Folder{{Partition: name, Files: c.files}}, err
}

// partitionName spells the keys as the table does, and in its order. It refuses
// any other key, which a server would ignore: no event would have that name's scope.
func partitionName(columns []string, written string) (string, bool) {
	parts := make([]string, len(columns))
	for part := range strings.SplitSeq(strings.Trim(written, "/"), "/") {
		key, value, _ := strings.Cut(part, "=")
		i := slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, key) })
		if i < 0 || value == "" || parts[i] != "" {
			return "", false
		}
		parts[i] = columns[i] + "=" + value
	}
	return strings.Join(parts, "/"), !slices.Contains(parts, "")
}

func (l fileLister) allPartitions(ctx context.Context) ([]Folder, error) {
	const kind = "partitions with files"
	all, err := hivecache.Get(ctx, l.cached.Cache, hivecache.Read[catalog.Listing]{
		Kind: kind, Key: l.key(kind, ""), About: l.name, Scope: l.cached.Scope(hive.TopicPartitions, l.name), Announced: true,
		Load: func(ctx context.Context) (cache.Item[catalog.Listing], error) {
			partitions, err := l.cached.source.client.PartitionNames(ctx, l.name)
			slices.Sort(partitions)
			return listingItem(catalog.Listing{Names: partitions}, err)
		},
	})
	if err != nil {
		return nil, err
	}

	folders := make([]Folder, len(all.Names))
	var total atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listers)
	for i, name := range all.Names {
		group.Go(func() error {
			if ctx.Err() != nil { // a load would not notice
				return ctx.Err()
			}
			c, err := l.partition(ctx, name) // one that has just been dropped has no files
			folders[i] = Folder{Partition: name, Files: c.files}
			if total.Add(int64(len(c.files))) > maxFiles {
				return errTooManyFiles
			}
			return err
		})
	}
	return folders, group.Wait()
}

// list returns the data files at a location.
func (l fileLister) list(ctx context.Context, location string) (files []File, _ error) {
	if location == "" {
		return nil, errs.Unsupported.Errorf("it has no location in the metastore")
	}
	if err := l.storage.Check(location); errs.Is(err, errs.Forbidden) {
		return nil, fmt.Errorf("%w: add it, or a folder above it, to the catalog's allowed_locations", err)
	}
	empty := true
	for entry, err := range l.storage.List(ctx, location) {
		if err != nil {
			return nil, err
		}
		if empty = false; isData(strings.TrimPrefix(entry.Location, strings.TrimRight(location, "/"))) {
			files = append(files, File{Location: entry.Location, Size: entry.Size, Modified: entry.Modified.UTC()})
		}
		if len(files) > maxFiles {
			return nil, errTooManyFiles
		}
	}
	if empty && !strings.HasSuffix(location, "/") {
		return l.loneFile(ctx, location)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Location, b.Location) })
	return files, nil
}

// loneFile serves a location that names a file and no folder, as Spark allows.
func (l fileLister) loneFile(ctx context.Context, location string) ([]File, error) {
	object, err := l.storage.Stat(ctx, location)
	switch {
	case object.Folder, errs.Is(err, errs.NotFound), errs.Is(err, errs.Invalid): // the last is the top of a store
		return nil, nil
	case err != nil:
		return nil, err
	}
	return []File{{Location: location, Size: object.Size, Modified: object.Modified.UTC()}}, nil
}

// isData reports whether Hive would read the object at path, which starts with the slash after a location.
func isData(path string) bool {
	hidden := strings.Contains(path, "/_") || strings.Contains(path, "/.")
	marker := strings.HasSuffix(path, "/") || strings.HasSuffix(path, "_$folder$")
	return !hidden && !marker
}
