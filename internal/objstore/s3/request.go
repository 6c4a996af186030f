package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// A request is one call of the SDK, and the credential that signs it.
type request struct {
	manager *credential.Manager[aws.Credentials]
	lease   *credential.Lease[aws.Credentials] // nil if anonymous
}

type method[In, Out any] func(context.Context, *In, ...func(*s3.Options)) (*Out, error)

// send makes one request, and classifies its failure.
func send[In, Out any](ctx context.Context, d *Driver, call method[In, Out], in *In, options ...func(*s3.Options)) (*Out, error) {
	r, err := d.newRequest(ctx)
	if err != nil {
		return nil, err
	}
	out, err := call(ctx, in, append(options, r.sign)...)
	if err != nil {
		return nil, r.classify(err)
	}
	return out, nil
}

func (d *Driver) newRequest(ctx context.Context) (request, error) {
	if d.manager == nil {
		return request{}, nil
	}
	lease, err := d.manager.Current(ctx)
	return request{manager: d.manager, lease: lease}, err
}

func (r request) sign(o *s3.Options) {
	if r.lease != nil {
		o.Credentials = credentials.StaticCredentialsProvider{Value: r.lease.Value()}
	}
}

func (r request) renew(ctx context.Context) error {
	r.manager.Reject(r.lease)
	_, err := r.manager.Current(ctx)
	return err
}

// redact masks the credential in the store's words, which may echo the request.
func (r request) redact(text string) string {
	if r.lease == nil {
		return text
	}
	return redact(text, r.lease.Value())
}

func (r request) classify(err error) *objstore.Error {
	failed, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || failed.HTTPStatusCode() == 0 {
		if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
			e := objstore.TransportError(unsent.Err)
			if text := r.redact(e.Err.Error()); text != e.Err.Error() { // a malformed reply is quoted
				e.Err = errors.New(text)
			}
			return e
		}
		if canceled, ok := errors.AsType[*smithy.CanceledError](err); ok {
			return objstore.TransportError(canceled.Err)
		}
		return &objstore.Error{Kind: errs.Internal, Err: errors.New(r.redact(err.Error()))}
	}

	reply := failed.Response
	requestID := cmp.Or(failed.ServiceRequestID(), reply.Header.Get("X-Amz-Request-Id"))
	refused, ok := errors.AsType[smithy.APIError](err)
	if !ok { // the body was cut short, or is not S3's
		e := r.refusal(reply.StatusCode, reply.Header, "", requestID, "unreadable reply: "+failed.Err.Error())
		e.Temporary = e.Temporary || reply.StatusCode < http.StatusMultipleChoices
		return e
	}
	if reply.Request.Method != http.MethodHead {
		return r.refusal(reply.StatusCode, reply.Header, refused.ErrorCode(), requestID, refused.ErrorMessage())
	}
	// The reply to a HEAD has no body, so few stores give a code.
	code := cmp.Or(reply.Header.Get("X-Amz-Error-Code"), reply.Header.Get("X-Minio-Error-Code"))
	e := r.refusal(reply.StatusCode, reply.Header, code, requestID, "")
	switch {
	case code != "":
	case reply.StatusCode == http.StatusNotFound:
		e.Kind = errs.NotFound
	case r.lease != nil && (reply.StatusCode == http.StatusBadRequest || reply.StatusCode == http.StatusForbidden):
		e.Renew = r.renew
	}
	return e
}

var rejections = []string{
	"ExpiredToken", "ExpiredTokenException", "InvalidAccessKeyId", "InvalidToken",
	"SecurityTokenExpired", "SignatureDoesNotMatch", "TokenRefreshRequired",
}

// refusal classifies a reply, or the part of one that is about a single key.
func (r request) refusal(status int, header http.Header, code, requestID, message string) *objstore.Error {
	if region := header.Get("X-Amz-Bucket-Region"); region != "" && (status == http.StatusMovedPermanently || code == "AuthorizationHeaderMalformed") {
		message = "the bucket is in " + region + "; set region to that"
	}
	e := objstore.ReplyError(status, header, r.redact(code), r.redact(requestID), r.redact(message))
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
	if r.lease != nil && (status == http.StatusUnauthorized || slices.Contains(rejections, code)) {
		e.Renew = r.renew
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
