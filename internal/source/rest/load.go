package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// loadBody is the reply to a load, and to each write that returns a table or a view.
type loadBody struct {
	MetadataLocation string                      `json:"metadata-location"`
	Metadata         jsontext.Value              `json:"metadata"`
	Config           map[string]string           `json:"config"`
	Credentials      []catalog.StorageCredential `json:"storage-credentials"`
}

func (b *loadBody) complete() bool { return b.Metadata.Kind() == '{' }

// loaded leaves out all that is the caller's alone. Its ETag is our own, since an upstream may give none.
func (b *loadBody) loaded() catalog.Loaded {
	loaded := catalog.Loaded{MetadataLocation: b.MetadataLocation, Metadata: b.Metadata}
	if b.MetadataLocation != "" {
		loaded.ETag = catalog.ETagOf(b.MetadataLocation, b.Metadata)
	}
	return loaded
}

func (b *loadBody) parse(kind catalog.Kind, id names.ID) (iceberg.Metadata, error) {
	m, err := kind.Parse(b.Metadata)
	if err != nil {
		return nil, errs.Corrupt.Errorf("the upstream's metadata for %s: %w", id, err)
	}
	return m, nil
}

// A selection is what a load asks for.
type selection struct {
	kind      catalog.Kind
	id        names.ID
	snapshots catalog.Snapshots
}

// LoadTable implements [catalog.Tables].
func (c *Catalog) LoadTable(ctx context.Context, id names.ID, snapshots catalog.Snapshots) (catalog.Loaded, error) {
	return c.load(ctx, selection{catalog.Table, id, snapshots})
}

// LoadView implements [catalog.Views].
func (c *Catalog) LoadView(ctx context.Context, id names.ID) (catalog.Loaded, error) {
	return c.load(ctx, selection{kind: catalog.View, id: id})
}

func (c *Catalog) load(ctx context.Context, s selection) (catalog.Loaded, error) {
	// What is meant for one caller is neither kept nor shared.
	if header := delegation(ctx, s.kind); header != nil || forUser(ctx) {
		body, _, err := c.fetch(ctx, s, header)
		if err != nil {
			return catalog.Loaded{}, err
		}
		return body.withAccess(header), nil
	}
	key := fmt.Sprint(uint8(s.kind), uint8(s.snapshots), names.Separator, s.id.Key())
	return c.loads.Do(ctx, key, func(ctx context.Context) (catalog.Loaded, error) { return c.revalidate(ctx, s, key) })
}

// cached is a load that the upstream gave an ETag.
type cached struct {
	loaded catalog.Loaded
	etag   string
}

// revalidate always asks the upstream, and lets it say that what we have is current.
func (c *Catalog) revalidate(ctx context.Context, s selection, key string) (catalog.Loaded, error) {
	scope := c.scope(s.id)
	stamp := scope.Stamp()
	var header http.Header
	old, ok := cache.Get[cached](scope, key)
	if ok {
		header = http.Header{"If-None-Match": {old.etag}}
	}
	body, reply, err := c.fetch(ctx, s, header)
	if err != nil {
		return catalog.Loaded{}, err
	} else if reply.status == http.StatusNotModified {
		return old.loaded, nil
	}
	loaded := body.loaded()
	if reply.etag != "" {
		cache.PutAsOf(scope, stamp, key, cache.Item[cached]{Value: cached{loaded, reply.etag}, Size: int64(cap(loaded.Metadata))})
	}
	return loaded, nil
}

func (c *Catalog) scope(id names.ID) cache.Scope {
	return c.opts.Cache.Child(id.Namespace.Key()).Child(id.Name)
}

// fetch makes one load request.
func (c *Catalog) fetch(ctx context.Context, s selection, header http.Header) (*loadBody, *reply, error) {
	if lacks, err := c.lacks(ctx, s.kind); err != nil {
		return nil, nil, err
	} else if lacks {
		return nil, nil, s.kind.ErrMissing(s.id)
	}
	var body loadBody
	r := request{endpoint: endpointsOf(s.kind).load, id: s.id, header: header, into: &body}
	if s.snapshots == catalog.ReferencedSnapshots {
		r.query = url.Values{"snapshots": {"refs"}}
	}
	reply, err := c.call(ctx, r)
	if catalog.Absent(err) { // servers differ in what they name
		err = s.kind.ErrMissing(s.id)
	}
	return &body, reply, err
}

// Exists implements [catalog.Objects]. Only a yes is taken from HEAD: its 404
// has no body to tell a missing table from a missing route, so a load decides.
func (c *Catalog) Exists(ctx context.Context, kind catalog.Kind, id names.ID) error {
	_, err := c.call(ctx, request{endpoint: endpointsOf(kind).exists, id: id})
	if errors.As(err, new(complaint)) || errs.Is(err, errs.Unsupported) {
		_, _, err = c.fetch(ctx, outline(kind, id), nil)
	}
	return err
}

// outline selects the least that a load can.
func outline(kind catalog.Kind, id names.ID) selection {
	if kind == catalog.View {
		return selection{kind: kind, id: id}
	}
	return selection{kind, id, catalog.ReferencedSnapshots}
}

// LoadVersion implements [catalog.Objects]. The protocol has no such call, so a
// version is errs.NotFound unless lakegate can read its file on its own account.
func (c *Catalog) LoadVersion(ctx context.Context, kind catalog.Kind, metadataLocation string) (catalog.Loaded, error) {
	if !forUser(ctx) {
		if m, err := c.readFile(ctx, kind, metadataLocation); err == nil {
			return (&loadBody{MetadataLocation: metadataLocation, Metadata: m.JSON()}).loaded(), nil
		}
	}
	return catalog.Loaded{}, errs.NotFound.Errorf("catalog %s: the upstream serves only the latest version", c.opts.Name)
}

func (c *Catalog) readFile(ctx context.Context, kind catalog.Kind, location string) (iceberg.Metadata, error) {
	data, err := c.opts.Files.Get(ctx, location, c.opts.MaxMetadataSize)
	if err == nil {
		data, err = iceberg.ReadFile(data, c.opts.MaxMetadataSize)
	}
	if err != nil {
		return nil, err
	}
	return kind.Parse(data)
}
