// Package session joins a storage driver to its credential.
// The renewal manager holds the client itself, and each request takes the
// current one.
package session

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Session is an SDK's client, and the secrets that its requests carry.
type Session[C any] struct {
	Client  C
	Secrets []string
}

// Source makes requests with the current session.
type Source[C any] struct {
	Manager *credential.Manager[Session[C]]
	// Classify turns the SDK's error into a new one of ours, and reports
	// whether the store rejected the credential.
	Classify func(error) (failure *objstore.Error, rejected bool)
}

// Do makes one request. Its failure holds none of the session's secrets.
func (s Source[C]) Do(ctx context.Context, request func(C) error) error {
	return s.DoBatch(ctx, func(client C, _ func(error) error) error { return request(client) })
}

// DoBatch is Do for a request whose parts fail on their own. It passes each of
// those errors through classify.
func (s Source[C]) DoBatch(ctx context.Context, request func(client C, classify func(error) error) error) error {
	lease, err := s.Manager.Current(ctx)
	if err != nil {
		return err
	}
	classify := func(err error) error {
		if err == nil {
			return nil
		}
		failure, rejected := s.Classify(err)
		if rejected {
			failure.Renew = func(ctx context.Context) error {
				s.Manager.Reject(lease)
				_, err := s.Manager.Current(ctx)
				return err
			}
		}
		Redact(failure, lease.Value().Secrets...)
		return failure
	}
	return classify(request(lease.Value().Client, classify))
}

// Redact masks secrets in all that a server had a say in, and shortens it to a line.
func Redact(failure *objstore.Error, secrets ...string) {
	failure.Code, failure.RequestID = credential.Quote(failure.Code, secrets...), credential.Quote(failure.RequestID, secrets...)
	if text := credential.Quote(failure.Err.Error(), secrets...); text != failure.Err.Error() {
		failure.Err = errors.New(text)
	}
}

// WholeSize returns the size of the object that a reply holds a span of, or -1
// if it does not say. It fails if the reply starts elsewhere than the span does.
func WholeSize(span objstore.Span, contentRange string, contentLength int64) (int64, error) {
	if span == (objstore.Span{}) {
		return contentLength, nil
	}
	rest, ok := strings.CutPrefix(contentRange, "bytes "+strconv.FormatInt(span.Offset, 10)+"-")
	if !ok {
		return 0, Malformed("the store ignored the range of bytes that was asked for")
	}
	_, total, _ := strings.Cut(rest, "/")
	if size, err := strconv.ParseInt(total, 10, 64); err == nil {
		return size, nil
	}
	return -1, nil
}

// Malformed returns the failure for a successful reply that makes no sense.
func Malformed(problem string) error { return objstore.TransportError(errors.New(problem)) }
