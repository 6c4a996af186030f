// Package s3 is the storage driver for Amazon S3 and the stores that speak its protocol.
package s3

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// Driver speaks to one bucket.
type Driver struct {
	api    *s3.Client
	http   *http.Client
	bucket *string
	source session.Source[signer]

	sts      *sts.Client
	vendRole string
}

var _ objstore.Driver = (*Driver)(nil)

// New returns a driver, which must be closed. It waits for no request.
func New(opts Options) (*Driver, error) {
	httpClient, err := transport.New(opts.Transport)
	if err != nil {
		return nil, err
	}
	api := s3.New(s3.Options{
		Region:       opts.region(),
		BaseEndpoint: optional(opts.Endpoint),
		UsePathStyle: opts.PathStyle,
		HTTPClient:   httpClient,
		APIOptions:   []func(*middleware.Stack) error{withoutAcceptEncoding},
		// Each of these would be a request that the client does not see.
		Retryer:                     aws.NopRetryer{},
		DisableS3ExpressSessionAuth: new(true),
		// Some stores keep the framing of the SDK's default checksums as content.
		RequestChecksumCalculation:   aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation:   aws.ResponseChecksumValidationWhenRequired,
		ContinueHeaderThresholdBytes: -1,
	})
	return &Driver{
		api: api, http: httpClient, bucket: new(opts.Bucket),
		source: session.Source[signer]{Manager: newManager(opts), Classify: classify},
		sts:    sts.New(opts.stsOptions(opts.VendSTSEndpoint, httpClient)), vendRole: opts.VendRoleARN,
	}, nil
}

// Traits implements [objstore.Driver].
func (*Driver) Traits() objstore.Traits { return objstore.Traits{BatchSize: 1000} }

// Close implements [objstore.Driver].
func (d *Driver) Close() error {
	d.source.Manager.Close()
	d.http.CloseIdleConnections()
	return nil
}

// Get implements [objstore.Driver].
func (d *Driver) Get(ctx context.Context, key string, span objstore.Span) (io.ReadCloser, objstore.Object, error) {
	in := &s3.GetObjectInput{Bucket: d.bucket, Key: &key, Range: optional(session.Range(span))}
	out, err := send(ctx, d, d.api.GetObject, in)
	if err != nil {
		return nil, objstore.Object{}, err
	}
	size, err := session.WholeSize(span, aws.ToString(out.ContentRange), *cmp.Or(out.ContentLength, new(int64(-1))))
	if err != nil {
		out.Body.Close()
		return nil, objstore.Object{}, err
	}
	return out.Body, objstore.Object{Key: key, Size: size, Modified: aws.ToTime(out.LastModified), Version: aws.ToString(out.ETag)}, nil
}

// Stat implements [objstore.Driver].
func (d *Driver) Stat(ctx context.Context, key string) (objstore.Object, error) {
	out, err := send(ctx, d, d.api.HeadObject, &s3.HeadObjectInput{Bucket: d.bucket, Key: &key})
	if err != nil {
		return objstore.Object{}, err
	}
	return objstore.Object{Key: key, Size: aws.ToInt64(out.ContentLength), Modified: aws.ToTime(out.LastModified), Version: aws.ToString(out.ETag)}, nil
}

// Put implements [objstore.Driver].
func (d *Driver) Put(ctx context.Context, key string, data []byte) error {
	_, err := send(ctx, d, d.api.PutObject, &s3.PutObjectInput{Bucket: d.bucket, Key: &key, Body: bytes.NewReader(data)}, withContentMD5)
	return err
}

// Create implements [objstore.Driver].
func (d *Driver) Create(ctx context.Context, key string, data []byte) error {
	in := &s3.PutObjectInput{Bucket: d.bucket, Key: &key, Body: bytes.NewReader(data), IfNoneMatch: new("*")}
	_, err := send(ctx, d, d.api.PutObject, in, withContentMD5)
	if e := failure(err); e.Status == http.StatusPreconditionFailed {
		e.Kind = errs.AlreadyExists
	}
	return err
}
