package s3

import (
	"log/slog"
	"net/url"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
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

// Options configure a driver. They name one identity: keys, a web identity
// token, or Credentials. With RoleARN, that identity only assumes the role.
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

	Transport transport.Options
	Renewal   credential.Policy
	Logger    *slog.Logger // of renewals
}

// Validate fails with Invalid, naming the configuration key that is wrong or missing.
func (o Options) Validate() error {
	hasID, hasSecret, hasToken := !o.AccessKeyID.IsZero(), !o.SecretAccessKey.IsZero(), !o.SessionToken.IsZero()
	hasWebToken, hasExternalID, hasRole := !o.WebIdentityToken.IsZero(), !o.ExternalID.IsZero(), o.RoleARN != ""
	for _, rule := range []struct {
		broken  bool
		problem string
	}{
		{o.Bucket == "", "the prefix names no bucket"},
		{!validEndpoint(o.Endpoint), "endpoint must be an http or https URL with no user or query"},
		{!validEndpoint(o.STSEndpoint), "sts_endpoint must be an http or https URL with no user or query"},
		{
			o.Credentials != "" && o.Credentials != CredentialsDefault && o.Credentials != CredentialsAnonymous,
			"credentials must be default or anonymous",
		},
		{hasID && !hasSecret, "access_key_id needs secret_access_key"},
		{hasSecret && !hasID, "secret_access_key needs access_key_id"},
		{hasToken && !hasID, "session_token needs access_key_id and secret_access_key"},
		{hasID && hasWebToken, "give access_key_id or web_identity_token, not both"},
		{hasID && o.Credentials != "", "give access_key_id or credentials, not both"},
		{hasWebToken && o.Credentials != "", "give web_identity_token or credentials, not both"},
		{hasWebToken && !hasRole, "web_identity_token needs role_arn"},
		{hasExternalID && !hasRole, "external_id needs role_arn"},
		{hasExternalID && hasWebToken, "external_id does not apply with web_identity_token"},
		{hasRole && o.Credentials == CredentialsAnonymous, "role_arn cannot be assumed with credentials: anonymous"},
		{
			hasRole && !hasID && !hasWebToken && o.Credentials == "",
			"role_arn needs access_key_id and secret_access_key, web_identity_token, or credentials: default",
		},
		{
			!hasID && !hasWebToken && o.Credentials == "",
			"no credential: set access_key_id and secret_access_key, or credentials: default, or credentials: anonymous",
		},
	} {
		if rule.broken {
			return errs.Invalid.Errorf("%s", rule.problem)
		}
	}
	return nil
}

func validEndpoint(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return endpoint == "" ||
		err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil && u.RawQuery == ""
}
