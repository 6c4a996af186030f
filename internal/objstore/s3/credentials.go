package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go/logging"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// roleSessionName is how lakegate appears in the account's audit trail.
const roleSessionName = "lakegate"

func newManager(o Options) *credential.Manager[aws.Credentials] {
	return credential.NewManager(o.obtain, credential.Options{
		Name:    "s3://" + o.Bucket,
		Policy:  o.Renewal,
		Secrets: []credential.Secret{o.AccessKeyID, o.SecretAccessKey, o.SessionToken, o.WebIdentityToken, o.ExternalID},
		Log:     o.Logger,
	})
}

// obtain is the [credential.Provider] of every kind of credential.
func (o Options) obtain(ctx context.Context) (keys aws.Credentials, expires time.Time, err error) {
	switch {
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
	return keys, expires, err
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
	return chain.Credentials.Retrieve(ctx)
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
	client := sts.New(sts.Options{
		Region:       o.region(),
		BaseEndpoint: optional(cmp.Or(o.STSEndpoint, o.Endpoint)),
		Credentials:  credentials.StaticCredentialsProvider{Value: keys},
		HTTPClient:   httpClient,
		Retryer:      aws.NopRetryer{},
	})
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
		return aws.Credentials{}, errors.New(redact(err.Error(), keys))
	}
	return sessionKeys(out.Credentials)
}

func sessionKeys(session *ststypes.Credentials) (aws.Credentials, error) {
	if session == nil || aws.ToString(session.AccessKeyId) == "" || aws.ToString(session.SecretAccessKey) == "" {
		return aws.Credentials{}, errors.New("the reply of STS holds no keys")
	}
	return aws.Credentials{
		AccessKeyID: *session.AccessKeyId, SecretAccessKey: *session.SecretAccessKey, SessionToken: aws.ToString(session.SessionToken),
		CanExpire: session.Expiration != nil, Expires: aws.ToTime(session.Expiration),
	}, nil
}

func (o Options) region() string { return cmp.Or(o.Region, "us-east-1") }

func redact(text string, keys aws.Credentials) string {
	return credential.Redact(text, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
}

// optional returns nil for the zero value, which the SDK then leaves out.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
