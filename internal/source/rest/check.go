package rest

import "context"

// CheckToken obtains the catalog's own token, if it has one, and does not show it to the upstream.
func (c *Catalog) CheckToken(ctx context.Context) (has bool, _ error) {
	if c.client.tokens == nil {
		return false, nil
	}
	_, err := c.client.tokens.Current(ctx)
	return true, err
}
