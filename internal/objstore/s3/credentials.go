package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os/exec"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go/logging"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore/session"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// roleSessionName is how lakegate appears in the account's audit trail.
const roleSessionName = "lakegate"

// A signer has one call of the SDK use one credential.
type signer = func(*s3.Options)

func newManager(o Options) *credential.Manager[session.Session[signer]] {
	return credential.NewManager(o.obtain, credential.Options{
		Name:    "s3://" + o.Bucket,
		Policy:  o.Renewal,
		Secrets: []credential.Secret{o.AccessKeyID, o.SecretAccessKey, o.SessionToken, o.WebIdentityToken, o.ExternalID},
		Log:     o.Logger,
	})
}

// obtain is the [credential.Provider] of every kind of credential.
func (o Options) obtain(ctx context.Context) (s session.Session[signer], expires time.Time, err error) {
	var keys aws.Credentials
	switch {
	case o.Credentials == CredentialsAnonymous:
		return session.Session[signer]{Client: func(*s3.Options) {}}, expires, nil
	case o.Credentials == CredentialsDefault:
		keys, err = o.askChain(ctx)
	case !o.AccessKeyID.IsZero():
		keys, err = o.readKeys()
	}
	if err == nil && o.RoleARN != "" {
		keys, err = o.assumeRole(ctx, keys)
	}
	if keys.CanExpire {
		expires = keys.Expires
	}
	s.Client = func(call *s3.Options) { call.Credentials = credentials.StaticCredentialsProvider{Value: keys} }
	s.Secrets = secretsOf(keys)
	return s, expires, err
}

// readKeys reads until two readings agree, so that files that are replaced
// together never give an old key with a new secret.
func (o Options) readKeys() (aws.Credentials, error) {
	var last aws.Credentials
	for range 5 {
		id, idErr := o.AccessKeyID.Reveal()
		secret, secretErr := o.SecretAccessKey.Reveal()
		token, tokenErr := o.SessionToken.Reveal()
		if err := errors.Join(idErr, secretErr, tokenErr); err != nil {
			return aws.Credentials{}, err
		}
		keys := aws.Credentials{AccessKeyID: id, SecretAccessKey: secret, SessionToken: token}
		if keys == last {
			return keys, nil
		}
		last = keys
	}
	return aws.Credentials{}, errors.New("the key files keep changing")
}

// askChain loads the chain anew each time, as it caches what it has found.
func (o Options) askChain(ctx context.Context) (aws.Credentials, error) {
	// The chain needs the SDK's kind of client, to apply AWS_CA_BUNDLE to it.
	// For an instance's metadata service it replaces Dial with a dialer of its own.
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.DisableKeepAlives = true
		if o.Transport.Dial != nil {
			t.DialContext = o.Transport.Dial
		}
	})
	chain, err := config.LoadDefaultConfig(ctx,
		config.WithHTTPClient(client), config.WithRegion(o.region()), config.WithLogger(logging.Nop{}))
	if err != nil {
		return aws.Credentials{}, err
	}
	keys, err := chain.Credentials.Retrieve(ctx)
	if failed, ok := errors.AsType[*processcreds.ProviderError](err); ok && !errors.As(failed.Err, new(*exec.ExitError)) {
		err = errors.New("credential_process gave no valid credential") // the SDK quotes all that it printed
	}
	return keys, err
}

// assumeRole presents the web identity token, if there is one, and otherwise keys.
func (o Options) assumeRole(ctx context.Context, keys aws.Credentials) (aws.Credentials, error) {
	webToken, webTokenErr := o.WebIdentityToken.Reveal()
	externalID, externalIDErr := o.ExternalID.Reveal()
	httpClient, httpErr := transport.New(o.Transport)
	if err := errors.Join(webTokenErr, externalIDErr, httpErr); err != nil {
		return aws.Credentials{}, err
	}
	defer httpClient.CloseIdleConnections()
	client := sts.New(o.stsOptions("", httpClient), func(o *sts.Options) { o.Credentials = credentials.StaticCredentialsProvider{Value: keys} })
	if webToken != "" {
		out, err := client.AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{
			RoleArn: &o.RoleARN, RoleSessionName: new(roleSessionName), WebIdentityToken: &webToken,
		})
		if err != nil {
			return aws.Credentials{}, err
		}
		return sessionKeys(out.Credentials)
	}
	out, err := client.AssumeRole(ctx, &sts.AssumeRoleInput{
		RoleArn: &o.RoleARN, RoleSessionName: new(roleSessionName), ExternalId: optional(externalID),
	})
	if err != nil { // the manager masks configured secrets, but does not know the chain's
		return aws.Credentials{}, errors.New(credential.Redact(err.Error(), secretsOf(keys)...))
	}
	return sessionKeys(out.Credentials)
}

// stsOptions are those of a client of endpoint, or if that is empty, of the store's own STS.
func (o Options) stsOptions(endpoint string, httpClient *http.Client) sts.Options {
	return sts.Options{
		Region:       o.region(),
		BaseEndpoint: optional(cmp.Or(endpoint, o.STSEndpoint, o.Endpoint)),
		HTTPClient:   httpClient,
		Retryer:      aws.NopRetryer{},
	}
}

func sessionKeys(issued *ststypes.Credentials) (aws.Credentials, error) {
	if issued == nil || aws.ToString(issued.AccessKeyId) == "" || aws.ToString(issued.SecretAccessKey) == "" {
		return aws.Credentials{}, errors.New("the reply of STS holds no keys")
	}
	return aws.Credentials{
		AccessKeyID: *issued.AccessKeyId, SecretAccessKey: *issued.SecretAccessKey, SessionToken: aws.ToString(issued.SessionToken),
		CanExpire: issued.Expiration != nil, Expires: aws.ToTime(issued.Expiration),
	}, nil
}

func (o Options) region() string { return cmp.Or(o.Region, "us-east-1") }

func secretsOf(keys aws.Credentials) []string {
	return []string{keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken}
}

// optional returns nil for the zero value, which the SDK then leaves out.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Standing implements [objstore.Credentialed].
func (d *Driver) Standing() credential.Standing { return d.source.Manager.Standing() }
