package s3

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

const pageSize = 1000

// List implements [objstore.Driver].
func (d *Driver) List(ctx context.Context, query objstore.ListQuery) (objstore.Page, error) {
	in := &s3.ListObjectsV2Input{
		Bucket: d.bucket, Prefix: optional(query.Prefix), ContinuationToken: optional(query.Token),
		MaxKeys:      optional(int32(min(query.Limit, pageSize))),
		EncodingType: types.EncodingTypeUrl, // XML cannot carry every key
	}
	if query.Shallow {
		in.Delimiter = new("/")
	}
	out, err := send(ctx, d, d.api.ListObjectsV2, in)
	if err != nil {
		return objstore.Page{}, err
	}
	page := objstore.Page{
		Objects: make([]objstore.Object, 0, len(out.Contents)+len(out.CommonPrefixes)),
		Next:    aws.ToString(out.NextContinuationToken),
	}
	if err := checkPage(out.IsTruncated, page.Next, out.ResultMetadata); err != nil {
		return objstore.Page{}, err
	}
	for _, folder := range out.CommonPrefixes {
		page.Objects = append(page.Objects, objstore.Object{Key: aws.ToString(folder.Prefix), Folder: true})
	}
	for _, object := range out.Contents {
		page.Objects = append(page.Objects, objstore.Object{
			Key: aws.ToString(object.Key), Size: aws.ToInt64(object.Size), Modified: aws.ToTime(object.LastModified),
		})
	}
	if out.EncodingType == types.EncodingTypeUrl { // not every store heeds the wish
		for i, object := range page.Objects {
			if page.Objects[i].Key, err = url.QueryUnescape(object.Key); err != nil {
				return objstore.Page{}, badReply(out.ResultMetadata, "a listed key is not URL-encoded, though the reply says so")
			}
		}
	}
	return page, nil
}

// checkPage refuses a reply that would pass for the end of a listing, and is not.
func checkPage(truncated *bool, next string, reply middleware.Metadata) error {
	switch {
	case next != "":
		return nil
	case truncated == nil:
		return badReply(reply, "the reply is not a listing")
	case *truncated:
		return badReply(reply, "the listing is truncated, but has no token for the rest")
	default:
		return nil
	}
}

// badReply is the failure of a request that the store claims has succeeded.
func badReply(reply middleware.Metadata, problem string) *objstore.Error {
	requestID, _ := awsmiddleware.GetRequestIDMetadata(reply)
	return &objstore.Error{Kind: errs.Unavailable, Status: http.StatusOK, RequestID: requestID, Err: errors.New(problem), Temporary: true}
}
