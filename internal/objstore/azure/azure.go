// Package azure is the storage driver for Azure Blob Storage. It reaches Data
// Lake Storage accounts through their blob endpoint.
package azure

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// Options configure a Driver.
type Options struct {
	// Store names the container and the account's host.
	Store objstore.Location
	// Endpoint is the account's blob service; by default HTTPS on that host.
	Endpoint    string
	Credentials Credentials
	Renewal     credential.Policy
	Transport   transport.Options
	Logger      *slog.Logger // of renewals
	// VendWholeContainer makes a vended SAS open the container, whatever its scope.
	VendWholeContainer bool
}

// Driver speaks to one container.
type Driver struct {
	objstore.Lacking
	source session.Source[api]
	http   *http.Client

	container          string
	vendWholeContainer bool
}

var _ objstore.Driver = (*Driver)(nil)

// New returns a driver without waiting for its credential.
func New(opts Options) (*Driver, error) {
	client, err := transport.New(opts.Transport)
	if err != nil {
		return nil, err
	}
	account, _, _ := strings.Cut(opts.Store.Host, ".")
	endpoint := strings.TrimSuffix(cmp.Or(opts.Endpoint, "https://"+opts.Store.Host), "/")
	c := &connector{Credentials: opts.Credentials, account: account, endpoint: endpoint, url: endpoint + "/" + url.PathEscape(opts.Store.Bucket), http: client}
	manager := credential.NewManager(c.provider(), credential.Options{
		Name:    opts.Store.String(),
		Policy:  opts.Renewal,
		Secrets: []credential.Secret{c.AccountKey, c.SASToken, c.ClientSecret},
		Log:     opts.Logger,
	})
	return &Driver{
		source: session.Source[api]{Manager: manager, Classify: classify}, http: client,
		container: opts.Store.Bucket, vendWholeContainer: opts.VendWholeContainer,
	}, nil
}

// Close stops renewal and releases connections.
func (d *Driver) Close() error {
	d.source.Manager.Close()
	d.http.CloseIdleConnections()
	return nil
}

// Traits implements [objstore.Driver]. Azure discards uncommitted blocks on its
// own after a week, and only its management API knows of lifecycle and versioning.
func (*Driver) Traits() objstore.Traits {
	return objstore.Traits{BatchSize: 256, Lacks: []objstore.Op{
		objstore.OpBeginUpload, objstore.OpAbortUpload, objstore.OpListUploads, objstore.OpLifecycle, objstore.OpVersioning,
	}}
}

// onBlob makes one request about key.
func (d *Driver) onBlob(ctx context.Context, key string, request func(*blockblob.Client) error) error {
	if err := checkKey(key); err != nil {
		return err
	}
	return d.source.Do(ctx, func(c api) error { return request(c.NewBlockBlobClient(key)) })
}

// checkKey refuses what would name something else: Azure reads a backslash as a slash.
func checkKey(key string) error {
	if key == "." || slices.Contains(strings.Split(strings.ReplaceAll(key, `\`, "/"), "/"), "..") {
		return &objstore.Error{Kind: errs.Invalid, Err: fmt.Errorf("to Azure, the key %q is a relative path", key)}
	}
	return nil
}

// Get implements [objstore.Driver].
func (d *Driver) Get(ctx context.Context, key string, span objstore.Span) (body io.ReadCloser, object objstore.Object, err error) {
	err = d.onBlob(ctx, key, func(b *blockblob.Client) error {
		reply, err := b.DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: span.Offset, Count: span.Length}})
		if err != nil {
			return err
		}
		if reply.Body == nil {
			return session.Malformed("the reply has no content")
		}
		size, err := session.WholeSize(span, value(reply.ContentRange), sizeOf(reply.ContentLength))
		if err != nil {
			reply.Body.Close()
			return err
		}
		body, object = reply.Body, objstore.Object{
			Key: key, Size: size, Modified: value(reply.LastModified), Version: string(value(reply.ETag)), Folder: isFolder(reply.Metadata),
		}
		return nil
	})
	return body, object, err
}

// Stat implements [objstore.Driver].
func (d *Driver) Stat(ctx context.Context, key string) (object objstore.Object, err error) {
	err = d.onBlob(ctx, key, func(b *blockblob.Client) error {
		reply, err := b.GetProperties(ctx, nil)
		object = objstore.Object{
			Key: key, Size: sizeOf(reply.ContentLength), Modified: value(reply.LastModified),
			Version: string(value(reply.ETag)), Folder: isFolder(reply.Metadata),
		}
		return err
	})
	return object, err
}

// Put implements [objstore.Driver].
func (d *Driver) Put(ctx context.Context, key string, data []byte) error {
	return d.write(ctx, key, data, nil)
}

// Create implements [objstore.Driver].
func (d *Driver) Create(ctx context.Context, key string, data []byte) error {
	return d.write(ctx, key, data, &blockblob.UploadOptions{AccessConditions: &blob.AccessConditions{
		ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)},
	}})
}

func (d *Driver) write(ctx context.Context, key string, data []byte, opts *blockblob.UploadOptions) error {
	return d.onBlob(ctx, key, func(b *blockblob.Client) error {
		_, err := b.Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), opts)
		return err
	})
}

// UploadPart implements [objstore.Driver]. The tag is a block id; all those of
// a blob must have one length.
func (d *Driver) UploadPart(ctx context.Context, upload objstore.Upload, part objstore.Part) (string, error) {
	id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s-%05d", upload.ID, part.Number))
	return id, d.onBlob(ctx, upload.Key, func(b *blockblob.Client) error {
		_, err := b.StageBlock(ctx, id, streaming.NopCloser(bytes.NewReader(part.Data)), nil)
		return err
	})
}

// CompleteUpload implements [objstore.Driver].
func (d *Driver) CompleteUpload(ctx context.Context, upload objstore.Upload, tags []string) error {
	return d.onBlob(ctx, upload.Key, func(b *blockblob.Client) error {
		_, err := b.CommitBlockList(ctx, tags, nil)
		return err
	})
}

// isFolder reports whether metadata marks a directory, as a hierarchical
// account and Hadoop's drivers do.
func isFolder(metadata map[string]*string) bool {
	for name, v := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") {
			return strings.EqualFold(value(v), "true")
		}
	}
	return false
}

func sizeOf(length *int64) int64 {
	if length == nil {
		return -1
	}
	return *length
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
