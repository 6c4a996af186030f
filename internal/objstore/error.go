package objstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// Error is a failed storage request. The client sets Op and Location, and the
// driver the rest.
type Error struct {
	Op       Op
	Location string

	Kind      errs.Kind
	Status    int    // the HTTP status, or 0 if there was no reply
	Code      string // the store's own name for the failure
	RequestID string
	Err       error // the cause, which must hold no secret

	// Temporary says that the same request may yet succeed.
	Temporary bool
	// RetryAfter is how long the store asked to be left alone.
	RetryAfter time.Duration
	// Renew is set if the store rejected our credential, and replaces the one
	// that this request used. The client calls it, and tries once more.
	Renew func(context.Context) error
}

var _ errs.Classified = (*Error)(nil)

func (e *Error) Error() string {
	var facts []string
	if e.Status != 0 {
		facts = append(facts, "HTTP "+strconv.Itoa(e.Status))
	}
	if e.Code != "" {
		facts = append(facts, e.Code)
	}
	if e.RequestID != "" {
		facts = append(facts, "request id "+e.RequestID)
	}
	text := e.cause().Error()
	if e.Op != "" {
		text = fmt.Sprintf("%s %q: %s", e.Op, e.Location, text)
	}
	if len(facts) > 0 {
		text += " (" + strings.Join(facts, ", ") + ")"
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }

// ErrorKind implements [errs.Classified].
func (e *Error) ErrorKind() errs.Kind { return e.Kind }

func (e *Error) retriable() bool { return e.Temporary || e.Renew != nil }

// unexplained reports whether the store refused without a code, as S3 refuses
// a HEAD. The fault may then lie with the key, the bucket or the credential.
func (e *Error) unexplained() bool {
	return e.Code == "" && (e.Status == http.StatusBadRequest || e.Status == http.StatusForbidden || e.Status == http.StatusNotFound)
}

// and returns a copy of e that also tells of a later failure.
func (e *Error) and(what string, later error) *Error {
	both := *e
	both.Err = fmt.Errorf("%w; %s: %w", e.cause(), what, later)
	return &both
}

func (e *Error) cause() error {
	if e.Err == nil {
		return errors.New(strings.ReplaceAll(e.Kind.String(), "_", " "))
	}
	return e.Err
}

// ReplyError classifies a store's refusal by its status alone; the driver then
// refines it by code. A 404 is Unavailable until the driver knows that the key
// is what is missing, and so is a 401 or 403: the fault is not our caller's.
func ReplyError(status int, header http.Header, code, requestID, message string) *Error {
	if message == "" {
		message = strings.ToLower(http.StatusText(status))
	}
	e := &Error{
		Kind: errs.Unavailable, Status: status, Code: code, RequestID: requestID,
		Err: errors.New(message), RetryAfter: retryAfter(header.Get("Retry-After")),
	}
	switch {
	case status == http.StatusTooManyRequests:
		e.Kind, e.Temporary = errs.Throttled, true
	case status == http.StatusNotImplemented, status == http.StatusMethodNotAllowed:
		e.Kind = errs.Unsupported
	case status == http.StatusRequestedRangeNotSatisfiable:
		e.Kind = errs.Invalid
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		e.Temporary = true
	}
	return e
}

func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// TransportError classifies a request that got no reply, or only part of one.
// It drops the URL, whose query may hold a signature.
func TransportError(err error) *Error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &Error{Kind: errs.Unavailable, Err: err, Temporary: !untrusted}
}

// describe returns a copy of err as the failure of op at location.
func describe(op Op, location string, err error) *Error {
	var e Error
	if direct, ok := err.(*Error); ok { //nolint:errorlint // a wrapper's kind and words outrank what it wraps
		e = *direct
	} else {
		e = Error{Kind: errs.KindOf(err), Err: err}
		if e.Kind == errs.Internal && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
			e.Kind = errs.Unavailable
		}
	}
	e.Op, e.Location = op, location
	return &e
}
