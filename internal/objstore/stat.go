package objstore

import (
	"context"
	"errors"

	"github.com/lakegate/lakegate/internal/errs"
)

// Stat describes an object, or fails with NotFound.
func (c *Client) Stat(ctx context.Context, location string) (Object, error) {
	t, err := c.resolve(location)
	if err != nil {
		return Object{}, err
	}
	object, err := fetch(ctx, t, OpStat, func() (Object, error) { return t.driver.Stat(ctx, t.key) })
	if failure, ok := errors.AsType[*Error](err); !ok || !failure.unexplained() {
		return object, err
	}
	// The refusal of a get has a body, which says what is wrong.
	r, err := c.Open(ctx, location, Span{})
	if err != nil {
		return Object{}, describe(OpStat, location, err)
	}
	defer r.Close()
	return r.Object, nil
}

// Exists has three answers: yes, no, and an error if the store would not say.
func (c *Client) Exists(ctx context.Context, location string) (bool, error) {
	_, err := c.Stat(ctx, location)
	if errs.Is(err, errs.NotFound) {
		return false, nil
	}
	return err == nil, err
}

// Lifecycle returns the expiry rules of location's store, or fails with Unsupported.
func (c *Client) Lifecycle(ctx context.Context, location string) ([]LifecycleRule, error) {
	t, err := c.resolveFolder(location)
	if err != nil {
		return nil, err
	}
	return fetch(ctx, t, OpLifecycle, func() ([]LifecycleRule, error) { return t.driver.Lifecycle(ctx) })
}

// Versioning returns the versioning state of location's store, or fails with Unsupported.
func (c *Client) Versioning(ctx context.Context, location string) (Versioning, error) {
	t, err := c.resolveFolder(location)
	if err != nil {
		return "", err
	}
	return fetch(ctx, t, OpVersioning, func() (Versioning, error) { return t.driver.Versioning(ctx) })
}
