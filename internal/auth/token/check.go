package token

import "context"

// Check fetches the provider's signing keys, as the first of its tokens would.
func (o OIDC) Check(ctx context.Context) error {
	_, err := discovery{o.Issuer, o.Transport}.keys(ctx)
	return err
}
