package s3

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lakegate/lakegate/internal/errs"
)

// Delete implements [objstore.Driver].
func (d *Driver) Delete(ctx context.Context, key string) error {
	_, err := send(ctx, d, d.api.DeleteObject, &s3.DeleteObjectInput{Bucket: d.bucket, Key: &key})
	return err
}

// DeleteBatch implements [objstore.Driver]. A key counts as deleted only if the reply says so.
func (d *Driver) DeleteBatch(ctx context.Context, keys []string) (map[string]error, error) {
	failed := map[string]error{}
	objects := make([]types.ObjectIdentifier, 0, len(keys))
	for _, key := range keys {
		if !utf8.ValidString(key) || strings.ContainsFunc(key, notInXML) { // the SDK would send another key in its place
			failed[key] = errs.Unsupported.Errorf("the key cannot be written in XML")
		} else {
			objects = append(objects, types.ObjectIdentifier{Key: &key})
		}
	}
	if len(objects) == 0 {
		return failed, nil
	}
	err := d.source.DoBatch(ctx, func(sign signer, classify func(error) error) error {
		out, err := d.api.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: d.bucket, Delete: &types.Delete{Objects: objects}}, withContentMD5, sign)
		if err != nil {
			return err
		}
		unconfirmed := badReply(out.ResultMetadata, "the reply does not say that the key was deleted")
		for _, object := range objects {
			failed[*object.Key] = unconfirmed
		}
		for _, deleted := range out.Deleted {
			delete(failed, aws.ToString(deleted.Key))
		}
		for _, e := range out.Errors {
			failed[aws.ToString(e.Key)] = classify(keyError{aws.ToString(e.Code), aws.ToString(e.Message), unconfirmed.RequestID})
		}
		return nil
	})
	return failed, err
}

// keyError is what the reply to a batch says of one key.
type keyError struct{ code, message, requestID string }

func (e keyError) Error() string { return cmp.Or(e.message, "not deleted") }

func notInXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}
