package catalog

import (
	"context"
	"strings"

	"github.com/lakegate/lakegate/internal/credential"
)

// Delegation is what a request wants to do with a table's files, on credentials that come with the table.
type Delegation uint8

// The delegations. A door asks for WriteFiles, and the caller's grants may make that less.
const (
	NoDelegation Delegation = iota
	ReadFiles
	WriteFiles
)

// Access is how a client reaches a table's files. It holds secrets in the clear, so it goes nowhere but in a reply.
type Access struct {
	Config      map[string]string
	Credentials []StorageCredential
}

// StorageCredential serves the locations that start with Prefix.
type StorageCredential struct {
	Prefix string            `json:"prefix"`
	Config map[string]string `json:"config"`
}

// HasCredentials reports whether a holds any, in its list or, as older catalogs vend them, in its config. A nil Access has none.
func (a *Access) HasCredentials() bool {
	if a == nil {
		return false
	}
	for key := range a.Config {
		switch key {
		case "s3.access-key-id", "s3.secret-access-key", "gcs.oauth2.token", "adls.sas-token":
			return true
		}
		if strings.HasPrefix(key, "adls.sas-token.") { // and a host
			return true
		}
	}
	return len(a.Credentials) > 0
}

// String keeps the secrets out of logs and errors.
func (*Access) String() string { return credential.Mask }

type (
	delegationKey struct{}
	userTokenKey  struct{}
)

// WithDelegation returns the context of a request that asks for d.
func WithDelegation(ctx context.Context, d Delegation) context.Context {
	return context.WithValue(ctx, delegationKey{}, d)
}

// DelegationOf returns what a request asks for.
func DelegationOf(ctx context.Context) Delegation {
	d, _ := ctx.Value(delegationKey{}).(Delegation)
	return d
}

// WithUserToken returns the context of a request that the source is to judge
// by the caller's own bearer token, which is unset if the caller gave none.
func WithUserToken(ctx context.Context, token credential.Secret) context.Context {
	return context.WithValue(ctx, userTokenKey{}, &token)
}

// WithoutUserToken returns a context for what lakegate does on its own account during a request.
func WithoutUserToken(ctx context.Context) context.Context {
	return context.WithValue(ctx, userTokenKey{}, nil)
}

// UserTokenOf returns false for lakegate's own calls.
func UserTokenOf(ctx context.Context) (_ credential.Secret, forCaller bool) {
	if token, ok := ctx.Value(userTokenKey{}).(*credential.Secret); ok {
		return *token, true
	}
	return credential.Secret{}, false
}
