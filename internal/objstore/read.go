package objstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

const (
	// maxPreallocation bounds the memory taken on the word of a declared size.
	maxPreallocation = 16 << 20
	// pacedRead is the most that is read before the policy hears of it.
	pacedRead = 128 << 10
)

// Get returns an object's content. It fails with NotFound if there is none,
// and with TooLarge if it is longer than limit.
func (c *Client) Get(ctx context.Context, location string, limit int64) ([]byte, error) {
	r, err := c.Open(ctx, location, Span{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var content bytes.Buffer
	if size := r.Object.Size; size <= limit {
		content.Grow(int(min(size, maxPreallocation)) + bytes.MinRead)
		if _, err := content.ReadFrom(io.LimitReader(r, min(limit, math.MaxInt64-1)+1)); err != nil {
			return nil, err
		}
		if int64(content.Len()) <= limit {
			return content.Bytes(), nil
		}
	}
	return nil, describe(OpGet, location, errs.TooLarge.Errorf("the file is larger than the limit of %d bytes", limit))
}

// Open streams a span of an object, for as long as ctx lives. A span that
// starts at or past the end is Invalid, and one that ends past it is cut short.
func (c *Client) Open(ctx context.Context, location string, span Span) (*Reader, error) {
	t, err := c.resolve(location)
	if err != nil {
		return nil, err
	}
	if span.Offset < 0 || span.Length < 0 || span.Offset+span.Length < 0 {
		return nil, describe(OpGet, location, errs.Invalid.Errorf("offset %d and length %d are no range of bytes", span.Offset, span.Length))
	}
	r := &Reader{ctx: ctx, target: t, retrier: t.retrier(), span: span}
	if r.Object, err = r.request(); err != nil {
		return nil, err
	}
	return r, nil
}

// Reader streams an object. When a reply breaks off it asks for the rest, and
// fails with Conflict if the object has been replaced in the meantime.
type Reader struct {
	Object Object // the whole object, whatever the span

	ctx     context.Context
	target  target
	retrier retrier
	span    Span
	read    int64 // of the span
	err     error // what every later Read returns

	// The request in progress, if body is not nil.
	body     io.ReadCloser
	received int64
	took     time.Duration // waiting for the store, not for the policy or the caller
}

// request asks for what is left of the span.
func (r *Reader) request() (Object, error) {
	t, rest := r.target, Span{Offset: r.span.Offset + r.read, Length: max(r.span.Length-r.read, 0)}
	for {
		failure := t.admit(r.ctx, OpGet, 0)
		if failure == nil {
			start := time.Now()
			body, object, err := t.driver.Get(r.ctx, t.key, rest)
			if err == nil {
				r.body, r.received, r.took = body, 0, time.Since(start)
				return object, nil
			}
			failure = describe(OpGet, t.location, err)
			t.observe(r.ctx, OpGet, time.Since(start), 0, failure)
		}
		if err := r.retrier.again(r.ctx, failure); err != nil {
			return Object{}, err
		}
	}
}

// Read implements [io.Reader].
func (r *Reader) Read(p []byte) (n int, err error) {
	policy := r.target.policy()
	if policy != nil {
		p = p[:min(len(p), pacedRead)]
	}
	for n == 0 && len(p) > 0 && r.err == nil {
		n, r.err = r.readBody(p)
	}
	if policy != nil && n > 0 {
		if err := policy.Received(r.ctx, n); err != nil {
			n, r.err = 0, describe(OpGet, r.target.location, err)
		}
	}
	return n, r.err
}

func (r *Reader) readBody(p []byte) (int, error) {
	start := time.Now()
	n, err := r.body.Read(p)
	r.took += time.Since(start)
	r.read += int64(n)
	r.received += int64(n)
	if err == nil {
		return n, nil
	}
	ended := err == io.EOF //nolint:errorlint // a wrapped EOF is a broken connection
	if want := r.length(); r.read == want || ended && r.read > want {
		r.finish(nil)
		return n, io.EOF
	}
	if ended {
		err = io.ErrUnexpectedEOF
	}
	if _, ok := errors.AsType[errs.Classified](err); !ok {
		err = TransportError(err)
	}
	failure := describe(OpGet, r.target.location, err)
	r.finish(failure)
	return n, r.resume(failure)
}

// length returns how many bytes the span holds, or -1 if that is unknown.
func (r *Reader) length() int64 {
	if r.Object.Size < 0 {
		return -1
	}
	rest := r.Object.Size - r.span.Offset
	if r.span.Length > 0 {
		return min(rest, r.span.Length)
	}
	return rest
}

func (r *Reader) resume(failure *Error) error {
	if r.received >= partSize { // a long stream may break more often than one request may fail
		r.retrier = r.target.retrier()
	}
	if err := r.retrier.again(r.ctx, failure); err != nil {
		return err
	}
	object, err := r.request()
	if err == nil && (object.Version != r.Object.Version || object.Size != r.Object.Size) {
		return describe(OpGet, r.target.location, errs.Conflict.Errorf("the file was replaced while it was being read"))
	}
	return err
}

func (r *Reader) finish(failure *Error) {
	if r.body != nil {
		r.body.Close()
		r.body = nil
		r.target.observe(r.ctx, OpGet, r.took, r.received, failure)
	}
}

// Close ends the request. It never fails.
func (r *Reader) Close() error {
	r.finish(nil)
	r.err = fs.ErrClosed
	return nil
}
