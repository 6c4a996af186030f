package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
)

const (
	maxPageSize = 5000
	// The SDK takes an empty reply, or a proxy's page, for an empty listing.
	notAListing = "the reply is not a listing"
)

// List implements [objstore.Driver].
func (d *Driver) List(ctx context.Context, query objstore.ListQuery) (page objstore.Page, err error) {
	opts := container.ListBlobsFlatOptions{Include: container.ListBlobsInclude{Metadata: true}}
	if query.Prefix != "" {
		opts.Prefix = &query.Prefix
	}
	if query.Token != "" {
		opts.Marker = &query.Token
	}
	if query.Limit > 0 {
		opts.MaxResults = new(int32(min(query.Limit, maxPageSize)))
	}
	list := listDeep
	if query.Shallow {
		list = listShallow
	}
	err = d.source.Do(ctx, func(c api) error {
		page, err = list(ctx, c.Client, opts)
		return err
	})
	return page, err
}

func listDeep(ctx context.Context, c *container.Client, opts container.ListBlobsFlatOptions) (objstore.Page, error) {
	reply, err := c.NewListBlobsFlatPager(&opts).NextPage(ctx)
	if err != nil {
		return objstore.Page{}, err
	}
	if reply.Segment == nil {
		return objstore.Page{}, session.Malformed(notAListing)
	}
	return objstore.Page{Objects: objects(reply.Segment.BlobItems), Next: value(reply.NextMarker)}, nil
}

func listShallow(ctx context.Context, c *container.Client, opts container.ListBlobsFlatOptions) (objstore.Page, error) {
	reply, err := c.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{
		Include: opts.Include, Prefix: opts.Prefix, Marker: opts.Marker, MaxResults: opts.MaxResults,
	}).NextPage(ctx)
	if err != nil {
		return objstore.Page{}, err
	}
	if reply.Segment == nil {
		return objstore.Page{}, session.Malformed(notAListing)
	}
	found := objects(reply.Segment.BlobItems)
	for i, object := range found {
		if object.Folder {
			found[i].Key = strings.TrimSuffix(object.Key, "/") + "/"
		}
	}
	for _, prefix := range reply.Segment.BlobPrefixes {
		found = append(found, objstore.Object{Key: value(prefix.Name), Folder: true})
	}
	// A folder may be there both as a marker and as a prefix.
	slices.SortFunc(found, func(a, b objstore.Object) int { return strings.Compare(a.Key, b.Key) })
	found = slices.CompactFunc(found, func(a, b objstore.Object) bool { return a.Key == b.Key })
	return objstore.Page{Objects: found, Next: value(reply.NextMarker)}, nil
}

func objects(items []*container.BlobItem) []objstore.Object {
	found := make([]objstore.Object, len(items))
	for i, item := range items {
		properties := value(item.Properties)
		found[i] = objstore.Object{
			Key:      value(item.Name),
			Size:     sizeOf(properties.ContentLength),
			Modified: value(properties.LastModified),
			Folder:   value(properties.ResourceType) == "directory" || isFolder(item.Metadata),
		}
	}
	return found
}
