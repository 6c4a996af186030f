package objstore

import (
	"bytes"
	"context"

	"github.com/lakegate/lakegate/internal/errs"
)

// Create writes a new object, or fails with AlreadyExists. On return it is
// durable. After any other failure the object is absent or whole.
func (c *Client) Create(ctx context.Context, location string, data []byte) error {
	t, err := c.resolve(location)
	if err != nil {
		return err
	}
	sent := 0
	err = t.do(ctx, OpCreate, len(data), func(ctx context.Context) error {
		sent++
		return t.driver.Create(ctx, t.key, data)
	})
	if sent < 2 || !errs.Is(err, errs.AlreadyExists) {
		return err
	}
	// The object in the way may be our own, from an attempt whose reply was lost.
	stored, readErr := c.Get(ctx, location, int64(len(data)))
	switch {
	case readErr == nil && bytes.Equal(stored, data):
		return nil
	case readErr == nil, errs.Is(readErr, errs.TooLarge):
		return err
	default:
		return errs.Unavailable.Errorf("%w; cannot tell whether an earlier attempt wrote it: %w", err, readErr)
	}
}

// Put writes an object in place of any other. Readers see the old one or the new.
func (c *Client) Put(ctx context.Context, location string, data []byte) error {
	t, err := c.resolve(location)
	if err != nil {
		return err
	}
	return t.do(ctx, OpPut, len(data), func(ctx context.Context) error { return t.driver.Put(ctx, t.key, data) })
}

// MakeFolder durably makes a folder and its parents on a file system. On an
// object store it makes no request.
func (c *Client) MakeFolder(ctx context.Context, location string) error {
	t, err := c.resolveFolder(location)
	if err != nil {
		return err
	}
	files, ok := t.driver.(FileSystem)
	if !ok {
		return nil
	}
	return t.do(ctx, OpMakeFolder, 0, func(ctx context.Context) error { return files.MakeFolder(ctx, t.key) })
}
