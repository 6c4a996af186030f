package gcs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2/google/downscope"
	"google.golang.org/api/googleapi"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
)

const (
	accessTokenType = "urn:ietf:params:oauth:token-type:access_token"
	maxTokenReply   = 1 << 20
)

var _ objstore.Vendor = (*Driver)(nil)

// Vend implements [objstore.Vendor], with a downscoped token, which ends with
// lakegate's own. The library's exchange has a fixed URL and hides the reply's status.
func (d *Driver) Vend(ctx context.Context, scope objstore.Scope) (vended objstore.Vended, err error) {
	boundary, err := json.Marshal(map[string]any{"accessBoundary": map[string]any{"accessBoundaryRules": boundaryRules(d.bucket, scope)}})
	if err != nil {
		return vended, err
	}
	err = d.source.Do(ctx, func(gcs api) error {
		asked := time.Now()
		reply, err := d.exchange(ctx, url.Values{
			"grant_type":           {"urn:ietf:params:oauth:grant-type:token-exchange"},
			"requested_token_type": {accessTokenType},
			"subject_token_type":   {accessTokenType},
			"subject_token":        {gcs.token.AccessToken},
			"options":              {string(boundary)},
		})
		vended = objstore.Vended{Token: credential.NewSecret(reply.AccessToken), Expires: gcs.token.Expiry}
		if end := asked.Add(time.Duration(reply.ExpiresIn) * time.Second); reply.ExpiresIn > 0 && (vended.Expires.IsZero() || end.Before(vended.Expires)) {
			vended.Expires = end
		}
		return err
	})
	return vended, err
}

// boundaryRules takes one rule to read and one to write, however many folders there are.
// Go's quoting is also CEL's.
func boundaryRules(bucket string, scope objstore.Scope) []downscope.AccessBoundaryRule {
	rule := func(role, condition string) downscope.AccessBoundaryRule {
		return downscope.AccessBoundaryRule{
			AvailableResource:    "//storage.googleapis.com/projects/_/buckets/" + bucket,
			AvailablePermissions: []string{"inRole:roles/storage." + role},
			Condition:            &downscope.AvailabilityCondition{Expression: condition},
		}
	}
	var objects, listings []string
	for _, folder := range scope.Folders {
		objects = append(objects, fmt.Sprintf("resource.name.startsWith(%+q)", "projects/_/buckets/"+bucket+"/objects/"+folder))
		listings = append(listings, fmt.Sprintf(`api.getAttribute("storage.googleapis.com/objectListPrefix", "").startsWith(%+q)`, folder))
	}
	inside := strings.Join(objects, " || ")
	read := rule("objectViewer", inside+" || "+strings.Join(listings, " || "))
	if !scope.Write {
		return []downscope.AccessBoundaryRule{read}
	}
	writable := []string{"(" + inside + ")"}
	for _, ending := range scope.Sealed {
		writable = append(writable, fmt.Sprintf("!resource.name.endsWith(%+q)", ending))
	}
	return []downscope.AccessBoundaryRule{read, rule("objectUser", strings.Join(writable, " && "))}
}

type tokenReply struct {
	AccessToken string `json:"access_token"`
	ExpiresIn   int32  `json:"expires_in"`
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

func (d *Driver) exchange(ctx context.Context, form url.Values) (reply tokenReply, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.stsEndpoint+"/v1/token", strings.NewReader(form.Encode()))
	if err != nil {
		return reply, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := d.http.Do(req)
	if err != nil {
		return reply, err
	}
	defer resp.Body.Close()
	err = json.UnmarshalRead(io.LimitReader(resp.Body, maxTokenReply), &reply)
	switch {
	case resp.StatusCode != http.StatusOK:
		return reply, &googleapi.Error{
			Code: resp.StatusCode, Header: resp.Header, Message: cmp.Or(reply.Description, "the token exchange was refused"),
			Errors: []googleapi.ErrorItem{{Reason: reply.Error}},
		}
	case err != nil, reply.AccessToken == "":
		return reply, session.Malformed("the reply of the token exchange holds no token")
	}
	return reply, nil
}
