package azure

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
)

// clockSkew is how far Azure's clock may be behind ours.
const clockSkew = 15 * time.Minute

// A signer makes a SAS with lakegate's own credential.
type signer func(context.Context, sas.BlobSignatureValues) (sas.QueryParameters, error)

var _ objstore.Vendor = (*Driver)(nil)

// Vend implements [objstore.Vendor], with the SAS of one directory. A flat account
// has no directories and honours no such SAS, so there it takes [Options.VendWholeContainer].
func (d *Driver) Vend(ctx context.Context, scope objstore.Scope) (vended objstore.Vended, err error) {
	values := sas.BlobSignatureValues{
		ContainerName: d.container, Permissions: "rl",
		ExpiryTime: time.Now().Add(scope.TTL).UTC().Truncate(time.Second), // as it is signed
	}
	if scope.Write {
		values.Permissions = "racwdl"
	}
	if !d.vendWholeContainer {
		if len(scope.Folders) != 1 {
			return vended, errs.Invalid.Errorf("a SAS serves one directory, not %d", len(scope.Folders))
		}
		values.Directory = strings.TrimSuffix(scope.Folders[0], "/")
	}
	err = d.source.Do(ctx, func(c api) error {
		if c.sign == nil {
			return &objstore.Error{Kind: errs.Unsupported, Err: errors.New("only an account key or an identity can sign a SAS")}
		}
		signed, err := c.sign(ctx, values)
		vended = objstore.Vended{Token: credential.NewSecret(signed.Encode()), Expires: values.ExpiryTime}
		return err
	})
	return vended, err
}

func keySigner(key *sas.SharedKeyCredential) signer {
	return func(_ context.Context, values sas.BlobSignatureValues) (sas.QueryParameters, error) {
		return values.SignWithSharedKey(key)
	}
}

// delegatingSigner asks for a user delegation key that lasts as long as each SAS.
func (c *connector) delegatingSigner(token azcore.TokenCredential) (signer, error) {
	endpoint, err := url.Parse(c.endpoint + "/")
	if err != nil {
		return nil, err
	}
	opts := service.ClientOptions(*c.options())
	opts.PerRetryPolicies = append(opts.PerRetryPolicies, keyRequest{endpoint})
	// The SDK signs for the account that starts the host's name, which an endpoint's need not be.
	account, err := service.NewClient("https://"+c.account+".invalid/", token, &opts)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, values sas.BlobSignatureValues) (sas.QueryParameters, error) {
		key, err := account.GetUserDelegationCredential(ctx, service.KeyInfo{
			Start:  new(time.Now().Add(-clockSkew).UTC().Format(sas.TimeFormat)),
			Expiry: new(values.ExpiryTime.Format(sas.TimeFormat)),
		}, nil)
		if err != nil {
			return sas.QueryParameters{}, err
		}
		return values.SignWithUserDelegation(key)
	}, nil
}

// keyRequest sends the request for a user delegation key to an endpoint, and
// refuses a key with parts missing, at which the SDK would panic.
type keyRequest struct{ endpoint *url.URL }

func (k keyRequest) Do(req *policy.Request) (*http.Response, error) {
	raw, to := req.Raw(), *k.endpoint
	to.RawQuery = raw.URL.RawQuery
	raw.URL, raw.Host = &to, to.Host
	resp, err := req.Next()
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	var key service.UserDelegationKey
	if runtime.UnmarshalAsXML(resp, &key) != nil || key.SignedStart == nil || key.SignedExpiry == nil ||
		slices.Contains([]*string{key.SignedOID, key.SignedTID, key.SignedService, key.SignedVersion, key.Value}, nil) {
		return nil, session.Malformed("the reply holds no user delegation key")
	}
	return resp, nil
}
