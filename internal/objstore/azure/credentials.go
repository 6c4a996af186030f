package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore/session"
)

const tokenScope = "https://storage.azure.com/.default"

// Credentials say who lakegate is to Azure. Set one kind; none is anonymous.
type Credentials struct {
	AccountKey credential.Secret
	SASToken   credential.Secret

	// A service principal. AuthorityHost defaults to that of the public cloud.
	TenantID, ClientID, AuthorityHost string
	ClientSecret                      credential.Secret

	// Default asks for the SDK's chain, which probes the machine's metadata service.
	Default bool
}

// api is the container under one credential.
type api struct {
	*container.Client
	sign signer // nil if the credential cannot make a SAS
}

type login = session.Session[api]

// connector makes a client of one container from a credential.
type connector struct {
	Credentials
	account, endpoint, url string
	http                   *http.Client
}

func (c *connector) provider() credential.Provider[login] {
	if c.Default || !c.ClientSecret.IsZero() {
		return credential.OverHTTP(c.http, c.withToken)
	}
	connect := c.anonymously
	if !c.AccountKey.IsZero() {
		connect = c.withKey
	} else if !c.SASToken.IsZero() {
		connect = c.withSAS
	}
	return func(context.Context) (login, time.Time, error) {
		l, err := connect()
		return l, time.Time{}, err
	}
}

func (c *connector) anonymously() (login, error) {
	client, err := container.NewClientWithNoCredential(c.url, c.options())
	return login{Client: api{Client: client}}, err
}

func (c *connector) withKey() (login, error) {
	key, err := c.AccountKey.Reveal()
	if err != nil {
		return login{}, fmt.Errorf("account_key: %w", err)
	}
	shared, err := container.NewSharedKeyCredential(c.account, key)
	if err != nil {
		return login{}, errors.New("account_key is not base64")
	}
	client, err := container.NewClientWithSharedKeyCredential(c.url, shared, c.options())
	return login{Client: api{client, keySigner(shared)}, Secrets: []string{key}}, err
}

// withSAS gives the manager no expiry: reading the same token again cannot extend it.
func (c *connector) withSAS() (login, error) {
	token, err := c.SASToken.Reveal()
	if err != nil {
		return login{}, fmt.Errorf("sas_token: %w", err)
	}
	query, err := url.ParseQuery(strings.TrimPrefix(token, "?"))
	if err != nil || query.Get("sig") == "" {
		return login{}, errors.New("sas_token is not a query string with a sig parameter")
	}
	if end, err := time.Parse(time.RFC3339, query.Get("se")); err == nil && end.Before(time.Now()) {
		return login{}, fmt.Errorf("sas_token expired at %s", end.UTC().Format(time.RFC3339))
	}
	signature := strings.ReplaceAll(query.Get("sig"), " ", "+") // it is base64, and was not escaped
	query.Set("sig", signature)
	client, err := container.NewClientWithNoCredential(c.url+"?"+query.Encode(), c.options())
	return login{Client: api{Client: client}, Secrets: []string{signature}}, err
}

func (c *connector) withToken(ctx context.Context, client *http.Client) (login, time.Time, error) {
	// A new identity has an empty cache, and so cannot return the token that was
	// rejected. A managed identity can: the SDK caches its token for the whole process.
	identity, err := c.identity(azcore.ClientOptions{Transport: client, Retry: noRetries})
	if err != nil {
		return login{}, time.Time{}, err
	}
	token, err := identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{tokenScope}})
	if err != nil {
		return login{}, time.Time{}, err
	}
	store, err := container.NewClient(c.url, fixedToken(token), c.options())
	sign, signErr := c.delegatingSigner(fixedToken(token))
	return login{Client: api{store, sign}, Secrets: []string{token.Token}}, token.ExpiresOn, errors.Join(err, signErr)
}

// identity turns off instance discovery, which asks the public cloud to vouch
// for an authority that the operator has named.
func (c *connector) identity(opts azcore.ClientOptions) (azcore.TokenCredential, error) {
	if c.Default {
		return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: opts, DisableInstanceDiscovery: true})
	}
	secret, err := c.ClientSecret.Reveal()
	if err != nil {
		return nil, fmt.Errorf("client_secret: %w", err)
	}
	opts.Cloud.ActiveDirectoryAuthorityHost = cmp.Or(c.AuthorityHost, cloud.AzurePublic.ActiveDirectoryAuthorityHost)
	return azidentity.NewClientSecretCredential(c.TenantID, c.ClientID, secret, &azidentity.ClientSecretCredentialOptions{
		ClientOptions: opts, DisableInstanceDiscovery: true,
	})
}

var noRetries = policy.RetryOptions{MaxRetries: -1}

func (c *connector) options() *container.ClientOptions {
	return &container.ClientOptions{
		ClientOptions: azcore.ClientOptions{
			Transport:                       c.http,
			Retry:                           noRetries,
			PerRetryPolicies:                []policy.Policy{noChallenge{}},
			InsecureAllowCredentialWithHTTP: strings.HasPrefix(c.url, "http://"),
		},
		ExpectContinueBehavior: azblob.ExpectContinueOptions{Mode: azblob.ExpectContinueModeOff},
	}
}

// noChallenge turns a 401 into an error before the SDK answers it with a second request.
type noChallenge struct{}

func (noChallenge) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Next()
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		return nil, runtime.NewResponseError(resp)
	}
	return resp, err
}

// fixedToken leaves renewal to the manager.
type fixedToken azcore.AccessToken

func (t fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken(t), nil
}

// Standing implements [objstore.Credentialed].
func (d *Driver) Standing() credential.Standing { return d.source.Manager.Standing() }
