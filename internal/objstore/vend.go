package objstore

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// Vendor is a Driver that can issue a narrower credential than its own, for others to use.
type Vendor interface {
	Driver
	// Vend makes at most one request. The folders are keys that end in a slash.
	// A scope that the store cannot express is a failure, never a wider credential.
	Vend(ctx context.Context, scope Scope) (Vended, error)
}

// Scope is all that a vended credential may do.
type Scope struct {
	Folders []string
	Write   bool
	// Sealed are the endings of keys that even Write is not to change. Azure cannot enforce that.
	Sealed []string
	// TTL is for how long the credential is wanted. Some stores grant more, and some less.
	TTL time.Duration
}

// Vended is a credential for one Scope.
type Vended struct {
	// AccessKeyID and SecretAccessKey are set by S3 alone.
	AccessKeyID, SecretAccessKey credential.Secret
	// Token is S3's session token, Azure's SAS or Google's access token.
	Token credential.Secret
	// Expires is never later than the store's own expiry, or than the TTL.
	Expires time.Time
}

// Vend returns a credential for folders, given as locations, that share a mount.
func (c *Client) Vend(ctx context.Context, scope Scope) (Vended, error) {
	var first target
	keys := make([]string, len(scope.Folders))
	for i, folder := range scope.Folders {
		t, err := c.resolveVendable(folder)
		if err != nil {
			return Vended{}, err
		}
		if i == 0 {
			first = t
		} else if t.mount != first.mount {
			return Vended{}, errs.Invalid.Errorf("one credential cannot serve both %q and %q", first.location, folder)
		}
		keys[i] = t.key
	}
	vendor, ok := first.driver.(Vendor)
	if !ok {
		return Vended{}, errs.Unsupported.Errorf("no store vends a credential for %q", scope.Folders)
	}
	scope.Folders = keys
	latest := time.Now().Add(scope.TTL)
	vended, err := fetch(ctx, first, OpVend, func() (Vended, error) { return vendor.Vend(ctx, scope) })
	if vended.Expires.IsZero() || vended.Expires.After(latest) {
		vended.Expires = latest
	}
	return vended, err
}

// CheckVendable is [Client.Check] for a folder that a credential is to be confined to.
func (c *Client) CheckVendable(folder string) error {
	_, err := c.resolveVendable(folder)
	return err
}

func (c *Client) resolveVendable(folder string) (target, error) {
	t, err := c.resolveFolder(folder)
	if err != nil {
		return t, err
	}
	parts := strings.Split(strings.TrimSuffix(t.key, "/"), "/")
	switch {
	case t.key == "":
		return t, errs.Forbidden.Errorf("location %q is a whole bucket", folder)
	// Some stores clean a key after they have checked it, and a line break would add fields to a SAS.
	case slices.Contains(parts, ""), slices.Contains(parts, "."), strings.Contains(t.key, `\`), strings.ContainsFunc(t.key, unicode.IsControl):
		return t, errs.Forbidden.Errorf(`location %q has "//", a "." part, a backslash or a control character, and so could name another folder`, folder)
	}
	return t, nil
}
