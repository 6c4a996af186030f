package s3

import (
	"log/slog"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// The values of [Options.Credentials].
const (
	// CredentialsDefault asks the SDK's own chain: the environment, shared
	// files, and the metadata service of a container or an instance.
	CredentialsDefault = "default"
	// CredentialsAnonymous sends requests unsigned.
	CredentialsAnonymous = "anonymous"
)

// Options configure a driver. They must name one identity, as the config
// package checks: keys, a web identity token, or Credentials. With RoleARN,
// that identity only assumes the role.
type Options struct {
	Bucket    string
	Endpoint  string // AWS's own by default
	Region    string // us-east-1 by default
	PathStyle bool

	AccessKeyID, SecretAccessKey, SessionToken credential.Secret
	WebIdentityToken                           credential.Secret
	Credentials                                string // empty, CredentialsDefault or CredentialsAnonymous

	RoleARN     string
	ExternalID  credential.Secret
	STSEndpoint string // Endpoint by default

	// VendRoleARN is the role of vended keys, and VendSTSEndpoint where to assume it: by default, as for RoleARN.
	VendRoleARN, VendSTSEndpoint string

	Transport transport.Options
	Renewal   credential.Policy
	Logger    *slog.Logger // of renewals
}
