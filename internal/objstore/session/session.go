// Package session joins a storage driver to its credential.
// The renewal manager holds the client itself, and each request takes the
// current one.
package session

import (
	"context"
	"errors"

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

// Malformed returns the failure for a successful reply that makes no sense.
func Malformed(problem string) error { return objstore.TransportError(errors.New(problem)) }
