package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

type method[In, Out any] func(context.Context, *In, ...func(*s3.Options)) (*Out, error)

// send makes one request with the current credential.
func send[In, Out any](ctx context.Context, d *Driver, call method[In, Out], in *In, options ...func(*s3.Options)) (out *Out, err error) {
	err = d.source.Do(ctx, func(sign signer) error {
		out, err = call(ctx, in, append(options, sign)...)
		return err
	})
	return out, err
}

// rejections are the codes by which stores refuse a credential, as opposed to what it asks for.
var rejections = []string{
	"ExpiredToken", "ExpiredTokenException", "InvalidAccessKeyId", "InvalidClientTokenId", "InvalidToken",
	"SecurityTokenExpired", "SignatureDoesNotMatch", "TokenRefreshRequired",
}

func classify(err error) (e *objstore.Error, rejected bool) {
	if key, ok := errors.AsType[keyError](err); ok {
		e = refusal(http.StatusOK, nil, key.code, key.requestID, key.Error())
	} else if failed, ok := errors.AsType[*awshttp.ResponseError](err); ok && failed.HTTPStatusCode() != 0 {
		e = classifyReply(failed)
		// The SDK marks a refusal from which it has learnt the store's clock. It signs the next request by that.
		e.Temporary = e.Temporary || retry.RetryableError{}.IsErrorRetryable(err).Bool()
	} else if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		e = objstore.TransportError(unsent.Err)
	} else if canceled, ok := errors.AsType[*smithy.CanceledError](err); ok {
		e = objstore.TransportError(canceled.Err)
	} else {
		e = &objstore.Error{Kind: errs.Unavailable, Err: err}
	}
	return e, slices.Contains(rejections, e.Code) || e.Status == http.StatusUnauthorized
}

func classifyReply(failed *awshttp.ResponseError) *objstore.Error {
	status, header := failed.HTTPStatusCode(), failed.Response.Header
	requestID := cmp.Or(failed.ServiceRequestID(), header.Get("X-Amz-Request-Id"))
	refused, ok := errors.AsType[smithy.APIError](failed)
	if !ok { // the body was cut short, or is not S3's
		e := refusal(status, header, "", requestID, "unreadable reply: "+failed.Err.Error())
		e.Temporary = e.Temporary || status < http.StatusMultipleChoices
		return e
	}
	if failed.Response.Request.Method != http.MethodHead {
		return refusal(status, header, refused.ErrorCode(), requestID, refused.ErrorMessage())
	}
	e := refusal(status, header, cmp.Or(header.Get("X-Amz-Error-Code"), header.Get("X-Minio-Error-Code")), requestID, "")
	if status == http.StatusNotFound && e.Code == "" {
		e.Kind = errs.NotFound // or the bucket is missing, which the client finds out
	}
	return e
}

// refusal classifies a reply, or the part of one that is about a single key.
func refusal(status int, header http.Header, code, requestID, message string) *objstore.Error {
	if region := header.Get("X-Amz-Bucket-Region"); region != "" && (status == http.StatusMovedPermanently || code == "AuthorizationHeaderMalformed") {
		message = "the bucket is in " + region + "; set region to that"
	}
	e := objstore.ReplyError(status, header, code, requestID, message)
	switch code {
	case "NoSuchKey":
		e.Kind = errs.NotFound
	case "SlowDown", "RequestLimitExceeded", "Throttling", "TooManyRequests":
		e.Kind, e.Temporary = errs.Throttled, true
	case "InternalError", "ServiceUnavailable", "RequestTimeout", "OperationAborted", "ConditionalRequestConflict", "BadDigest":
		e.Temporary = true
	case "NotImplemented":
		e.Kind, e.Temporary = errs.Unsupported, false
	case "KeyTooLongError", "XMinioInvalidObjectName", "InvalidObjectName":
		e.Kind = errs.Invalid
	}
	return e
}

// failure returns err as this package made it, or an empty one.
func failure(err error) *objstore.Error {
	if e, ok := errors.AsType[*objstore.Error](err); ok {
		return e
	}
	return &objstore.Error{}
}

// withoutAcceptEncoding drops a header that GCS and proxies rewrite, and so break the signature of.
func withoutAcceptEncoding(stack *middleware.Stack) error {
	_, err := stack.Finalize.Remove("DisableAcceptEncodingGzip")
	return err
}

// withContentMD5 protects the body with the one checksum that every store
// knows, in place of those that the SDK prefers.
func withContentMD5(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
		_, err := stack.Finalize.Remove("AWSChecksum:ComputeInputPayloadChecksum")
		return errors.Join(err, smithyhttp.AddContentChecksumMiddleware(stack))
	})
}
