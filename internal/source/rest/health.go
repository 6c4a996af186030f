package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/health"
)

// Health says whether the upstream answers, and takes lakegate's token.
func (c *Catalog) Health() *health.Monitor { return c.health }

// Standings tells of the catalog's own token, if it has one.
func (c *Catalog) Standings() []credential.Standing {
	if c.client.tokens == nil {
		return nil
	}
	return []credential.Standing{c.client.tokens.Standing()}
}

func (c *Catalog) ping(ctx context.Context) error {
	_, err := c.fetchConfig(ctx)
	return err
}

// observe notes how a request ended, if that tells of the upstream and not just
// of the request. It leaves out the URL and the upstream's words, which may name a table.
func (c *Catalog) observe(ctx context.Context, err error) {
	failed, unanswered := errors.AsType[*url.Error](err)
	switch status := complaintIn(err).status; {
	case err == nil, status != 0 && errs.KindOf(err).Final():
		c.health.Observe(ctx, nil)
	case unanswered:
		c.health.Observe(ctx, fmt.Errorf("no answer from the upstream: %w", failed.Err))
	case status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		c.health.Observe(ctx, fmt.Errorf("the upstream answered %d %s", status, http.StatusText(status)))
	}
}
