package s3

import (
	"bytes"
	"context"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// BeginUpload implements [objstore.Driver].
func (d *Driver) BeginUpload(ctx context.Context, key string) (string, error) {
	out, err := send(ctx, d, d.api.CreateMultipartUpload, &s3.CreateMultipartUploadInput{Bucket: d.bucket, Key: &key})
	if err != nil {
		return "", err
	}
	if aws.ToString(out.UploadId) == "" {
		return "", badReply(out.ResultMetadata, "the reply holds no upload id")
	}
	return *out.UploadId, nil
}

// UploadPart implements [objstore.Driver].
func (d *Driver) UploadPart(ctx context.Context, upload objstore.Upload, part objstore.Part) (string, error) {
	out, err := send(ctx, d, d.api.UploadPart, &s3.UploadPartInput{
		Bucket: d.bucket, Key: &upload.Key, UploadId: &upload.ID, PartNumber: new(int32(part.Number)), Body: bytes.NewReader(part.Data),
	}, withContentMD5)
	if err != nil {
		return "", err
	}
	return aws.ToString(out.ETag), nil
}

// CompleteUpload implements [objstore.Driver].
func (d *Driver) CompleteUpload(ctx context.Context, upload objstore.Upload, tags []string) error {
	parts := make([]types.CompletedPart, len(tags))
	for i, tag := range tags {
		parts[i] = types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &tag}
	}
	out, err := send(ctx, d, d.api.CompleteMultipartUpload, &s3.CompleteMultipartUploadInput{
		Bucket: d.bucket, Key: &upload.Key, UploadId: &upload.ID, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	// S3 sends its 200 before it knows the outcome, and the SDK takes a body that ends there for a success.
	if err == nil && out.ETag == nil {
		return badReply(out.ResultMetadata, "the reply does not say that the upload is complete")
	}
	return err
}

// AbortUpload implements [objstore.Driver].
func (d *Driver) AbortUpload(ctx context.Context, upload objstore.Upload) error {
	_, err := send(ctx, d, d.api.AbortMultipartUpload, &s3.AbortMultipartUploadInput{Bucket: d.bucket, Key: &upload.Key, UploadId: &upload.ID})
	if e := failure(err); e.Code == "NoSuchUpload" {
		e.Kind = errs.NotFound
	}
	return err
}

// ListUploads implements [objstore.Driver]. Its token joins S3's two markers.
func (d *Driver) ListUploads(ctx context.Context, prefix, token string) (uploads []objstore.Upload, next string, err error) {
	markers, err := url.ParseQuery(token)
	if err != nil {
		return nil, "", errs.Invalid.Errorf("page token: %w", err)
	}
	out, err := send(ctx, d, d.api.ListMultipartUploads, &s3.ListMultipartUploadsInput{
		Bucket: d.bucket, Prefix: optional(prefix), KeyMarker: optional(markers.Get("key")), UploadIdMarker: optional(markers.Get("id")),
	})
	if err != nil {
		return nil, "", err
	}
	// S3 gives the markers on the last page too.
	if key, id := aws.ToString(out.NextKeyMarker), aws.ToString(out.NextUploadIdMarker); aws.ToBool(out.IsTruncated) && key+id != "" {
		next = url.Values{"key": {key}, "id": {id}}.Encode()
	}
	for _, upload := range out.Uploads {
		uploads = append(uploads, objstore.Upload{Key: aws.ToString(upload.Key), ID: aws.ToString(upload.UploadId), Started: aws.ToTime(upload.Initiated)})
	}
	return uploads, next, checkPage(out.IsTruncated, next, out.ResultMetadata)
}
