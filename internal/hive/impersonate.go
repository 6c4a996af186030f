package hive

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

type itselfKey struct{}

// AsItself returns a context under which calls are lakegate's own, whoever's request led to them.
func AsItself(ctx context.Context) context.Context { return context.WithValue(ctx, itselfKey{}, true) }

// Impersonated returns the user under whose name a call would be made, or "" for
// lakegate's own. An answer to one of them must never be given to another.
func (c *Client) Impersonated(ctx context.Context) (user string, _ error) {
	k := c.pool.opts.Kerberos
	if k == nil || k.Impersonate == nil || ctx.Value(itselfKey{}) != nil {
		return "", nil
	}
	user, err := k.Impersonate(ctx)
	if firstPart(user) == c.user { // for whom a server issues a token without a look at its proxy-user settings
		return "", errs.Forbidden.Errorf("the caller %q cannot be impersonated: the metastore would take it for lakegate itself", user)
	}
	return user, err
}

// firstPart returns the user that Hadoop makes of a principal by default.
func firstPart(principal string) string {
	if end := strings.IndexAny(principal, "/@"); end >= 0 {
		return principal[:end]
	}
	return principal
}

// Owner returns who owns what a call creates: the impersonated user, the
// principal's first part, Options.User, or else the process's user.
func (c *Client) Owner(ctx context.Context) string {
	user, _ := c.Impersonated(ctx) // the call itself meets the same error
	return cmp.Or(user, c.user)
}

// borrow lends a connection on which the server sees user, or lakegate for "".
func (c *Client) borrow(ctx context.Context, caller Caller, user string) (_ *conn, err error) {
	if user != "" { // first, since obtaining a token takes a connection too
		if caller.token, err = c.delegations.tokenOf(ctx, user); err != nil {
			return nil, err
		}
	}
	return c.pool.get(ctx, caller)
}

// denials are the words by which a MetaException says that the user lacks a right.
var denials = []string{"AccessControlException", "Permission denied", "AuthorizationException"}

func (e *Exception) saysDenied() bool {
	return e.Type == Meta && slices.ContainsFunc(denials, func(words string) bool { return strings.Contains(e.Message, words) })
}
