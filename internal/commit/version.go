package commit

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// version is one metadata file, parsed. It is immutable.
type version struct {
	location string
	metadata iceberg.Metadata
	etag     string
}

func newVersion(location string, m iceberg.Metadata) *version {
	return &version{location: location, metadata: m, etag: catalog.ETagOf(location, m.JSON())}
}

func (v *version) loaded() catalog.Loaded {
	return catalog.Loaded{MetadataLocation: v.location, Metadata: v.metadata.JSON(), ETag: v.etag}
}

// key is the same for all names of one object, and for no other in any catalog.
func (c *Catalog) key(id names.ID) string { return c.name + names.Separator + c.store.Fold(id).Key() }

// current returns the latest version of an object, for a reader.
func (c *Catalog) current(ctx context.Context, kind catalog.Kind, id names.ID) (v *version, err error) {
	from := c.reader
	err = untilWon(func() error {
		p, err := from.Load(ctx, id)
		if from = c.store; err == nil { // a cache could name the same deleted file again
			v, err = c.open(ctx, kind, id, p)
		}
		return err
	})
	return v, err
}

// open returns the version that p, the pointer of id, points at, if that is of the given kind.
func (c *Catalog) open(ctx context.Context, kind catalog.Kind, id names.ID, p Pointer) (*version, error) {
	if p.Kind != kind {
		return nil, kind.ErrMissing(id)
	}
	v, err := c.slot(id).get(ctx, p, func(ctx context.Context) (*version, error) {
		return c.read(ctx, kind, p.Location)
	})
	switch {
	case err == nil:
		return v, nil
	case errs.Is(err, errs.NotFound):
		// Later commits may have deleted the file since p was read.
		if now, err := c.store.Load(ctx, id); err != nil || !now.Is(p) {
			return nil, cmp.Or(err, ErrMoved)
		}
		// Java's wording, which clients match.
		return nil, errs.NotFound.Errorf("Failed to open input stream for file: %s (%s is registered, but its metadata file is missing)", p.Location, id)
	case errs.Is(err, errs.Invalid), errs.Is(err, errs.TooLarge):
		return nil, errs.Corrupt.Errorf("the metadata file of %s cannot be read: %w", id, err)
	default:
		return nil, fmt.Errorf("read the metadata file of %s: %w", id, err)
	}
}

// read parses a metadata file, past the cache.
func (c *Catalog) read(ctx context.Context, kind catalog.Kind, location string) (*version, error) {
	data, err := c.files.Get(ctx, location, c.maxMetadataSize)
	if err == nil {
		data, err = iceberg.ReadFile(data, c.maxMetadataSize)
	}
	if errs.Is(err, errs.TooLarge) {
		return nil, errs.TooLarge.Errorf("%s is larger than limits.metadata_size, %d bytes", location, c.maxMetadataSize)
	}
	if err != nil {
		return nil, err
	}

	m, err := kind.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return newVersion(location, m), nil
}
