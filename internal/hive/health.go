package hive

import (
	"context"
	"errors"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/health"
)

// Health says whether any of the servers answers.
func (c *Client) Health() *health.Monitor { return c.health }

// ping makes a read that needs the metastore's database too. A refusal is an answer.
func (c *Client) ping(ctx context.Context) error {
	if _, err := c.Database(ctx, "default"); err != nil && !errs.KindOf(err).Final() {
		return err
	}
	return nil
}

// observe notes how a call for user ended, if that tells of the metastore and not just of the call.
func (c *Client) observe(ctx context.Context, user string, err error) {
	_, threw := errors.AsType[*Exception](err)
	switch {
	case err == nil, threw && errs.KindOf(err).Final():
		c.health.Observe(ctx, nil)
	case !threw && user == "" && errors.As(err, new(unreached)):
		c.health.Observe(ctx, err)
	}
}

// unreached marks the failure to get a connection, and the loss of one.
type unreached struct{ error }

func (u unreached) Unwrap() error { return u.error }
