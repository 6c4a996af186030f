// Package gcs is the storage driver for Google Cloud Storage. It uses Google's
// generated client of the JSON API, in which one call is one request.
package gcs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

const contentType = "application/octet-stream"

// Options configure a Driver.
type Options struct {
	// Store names the bucket.
	Store objstore.Location
	// Endpoint is a scheme and a host; by default https://storage.googleapis.com.
	Endpoint    string
	Credentials Credentials
	Renewal     credential.Policy
	Transport   transport.Options
	Logger      *slog.Logger // of renewals
	// Vends asks for a token that can be downscoped, at STSEndpoint: by default Endpoint, or else Google's.
	Vends       bool
	STSEndpoint string
}

// Driver speaks to one bucket.
type Driver struct {
	objstore.Lacking
	bucket, endpoint, stsEndpoint string
	source                        session.Source[api]
	http                          *http.Client
}

var _ objstore.Driver = (*Driver)(nil)

// New returns a driver without waiting for its credential.
func New(opts Options) (*Driver, error) {
	client, err := transport.New(opts.Transport)
	if err != nil {
		return nil, err
	}
	endpoint := strings.TrimSuffix(cmp.Or(opts.Endpoint, "https://storage.googleapis.com"), "/")
	c := &connector{Credentials: opts.Credentials, endpoint: endpoint, http: client, scope: storage.DevstorageReadWriteScope}
	if opts.Vends {
		c.scope = storage.CloudPlatformScope
	}
	manager := credential.NewManager(c.provider(), credential.Options{
		Name:    opts.Store.String(),
		Policy:  opts.Renewal,
		Secrets: []credential.Secret{c.ServiceAccountKey},
		Log:     opts.Logger,
	})
	return &Driver{
		bucket: opts.Store.Bucket, endpoint: endpoint, http: client,
		stsEndpoint: strings.TrimSuffix(cmp.Or(opts.STSEndpoint, opts.Endpoint, "https://sts.googleapis.com"), "/"),
		source:      session.Source[api]{Manager: manager, Classify: classify},
	}, nil
}

// Close stops renewal and releases connections.
func (d *Driver) Close() error {
	d.source.Manager.Close()
	d.http.CloseIdleConnections()
	return nil
}

// Traits implements [objstore.Driver]. The last part completes an upload, and
// GCS discards an unfinished one on its own after a week.
func (*Driver) Traits() objstore.Traits {
	return objstore.Traits{BatchSize: 1, Lacks: []objstore.Op{objstore.OpDeleteBatch, objstore.OpCompleteUpload, objstore.OpListUploads}}
}

// Get implements [objstore.Driver].
func (d *Driver) Get(ctx context.Context, key string, span objstore.Span) (body io.ReadCloser, object objstore.Object, err error) {
	err = d.source.Do(ctx, func(gcs api) error {
		call := gcs.Objects.Get(d.bucket, key).Context(ctx)
		if header := session.Range(span); header != "" {
			call.Header().Set("Range", header)
		}
		resp, err := call.Download()
		if err != nil {
			return err
		}
		size, err := session.WholeSize(span, resp.Header.Get("Content-Range"), resp.ContentLength)
		if err != nil {
			resp.Body.Close()
			return err
		}
		modified, _ := http.ParseTime(resp.Header.Get("Last-Modified")) // zero is unknown
		body, object = resp.Body, objstore.Object{Key: key, Size: size, Modified: modified, Version: resp.Header.Get("X-Goog-Generation")}
		return nil
	})
	return body, object, onObject(err)
}

// Stat implements [objstore.Driver].
func (d *Driver) Stat(ctx context.Context, key string) (object objstore.Object, err error) {
	err = d.source.Do(ctx, func(gcs api) error {
		reply, err := gcs.Objects.Get(d.bucket, key).Context(ctx).Do()
		if err != nil {
			return err
		}
		if reply == nil || reply.Name != key {
			return session.Malformed("the reply does not describe the object")
		}
		object = describe(reply)
		object.Version = strconv.FormatInt(reply.Generation, 10)
		return nil
	})
	return object, onObject(err)
}

func describe(o *storage.Object) objstore.Object {
	modified, _ := time.Parse(time.RFC3339, o.Updated) // zero is unknown
	return objstore.Object{Key: o.Name, Size: int64(o.Size), Modified: modified}
}

// Put implements [objstore.Driver].
func (d *Driver) Put(ctx context.Context, key string, data []byte) error {
	return d.source.Do(ctx, func(gcs api) error {
		_, err := d.insert(ctx, gcs, key, data).Do()
		return err
	})
}

// Create implements [objstore.Driver].
func (d *Driver) Create(ctx context.Context, key string, data []byte) error {
	return d.source.Do(ctx, func(gcs api) error {
		_, err := d.insert(ctx, gcs, key, data).IfGenerationMatch(0).Do()
		return err
	})
}

func (d *Driver) insert(ctx context.Context, gcs api, key string, data []byte) *storage.ObjectsInsertCall {
	sum := binary.BigEndian.AppendUint32(nil, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
	object := &storage.Object{Name: key, Crc32c: base64.StdEncoding.EncodeToString(sum)}
	// Without chunks, the SDK makes one request and keeps no copy of the data.
	return gcs.Objects.Insert(d.bucket, object).Context(ctx).
		Media(bytes.NewReader(data), googleapi.ChunkSize(0), googleapi.ContentType(contentType))
}

// List implements [objstore.Driver].
func (d *Driver) List(ctx context.Context, query objstore.ListQuery) (page objstore.Page, err error) {
	err = d.source.Do(ctx, func(gcs api) error {
		call := gcs.Objects.List(d.bucket).Context(ctx).Prefix(query.Prefix).
			Fields("kind", "nextPageToken", "prefixes", "items(name,size,updated)")
		if query.Token != "" {
			call.PageToken(query.Token)
		}
		if query.Shallow {
			call.Delimiter("/")
		}
		if query.Limit > 0 {
			call.MaxResults(int64(query.Limit))
		}
		reply, err := call.Do()
		if err != nil {
			return err
		}
		if reply == nil || reply.Kind != "storage#objects" || slices.Contains(reply.Items, nil) {
			return session.Malformed("the reply is not a listing")
		}
		page.Next = reply.NextPageToken
		for _, item := range reply.Items {
			page.Objects = append(page.Objects, describe(item))
		}
		for _, prefix := range reply.Prefixes {
			page.Objects = append(page.Objects, objstore.Object{Key: prefix, Folder: true})
		}
		slices.SortFunc(page.Objects, func(a, b objstore.Object) int { return strings.Compare(a.Key, b.Key) })
		return nil
	})
	return page, err
}

// Delete implements [objstore.Driver].
func (d *Driver) Delete(ctx context.Context, key string) error {
	return onObject(d.source.Do(ctx, func(gcs api) error { return gcs.Objects.Delete(d.bucket, key).Context(ctx).Do() }))
}
