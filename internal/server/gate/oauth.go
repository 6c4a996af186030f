package gate

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/token"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/server/reply"
	"github.com/lakegate/lakegate/internal/telemetry"
)

const (
	clientCredentials = "client_credentials"
	tokenExchange     = "urn:ietf:params:oauth:grant-type:token-exchange"
	accessTokenType   = "urn:ietf:params:oauth:token-type:access_token"

	maxFormSize = 64 << 10
)

// TokenBody is the answer to a request for a token.
type TokenBody struct {
	AccessToken     string `json:"access_token"`
	TokenType       string `json:"token_type"`
	ExpiresIn       int64  `json:"expires_in"` // seconds
	IssuedTokenType string `json:"issued_token_type"`
}

// OAuthError is the refusal of a request for a token, as RFC 6749 words it.
type OAuthError struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (e *OAuthError) Error() string { return e.Description }

// ErrorKind implements [errs.Classified].
func (*OAuthError) ErrorKind() errs.Kind { return errs.Unauthenticated }

// The codes of an [OAuthError].
const (
	invalidRequest   = "invalid_request"
	invalidClient    = "invalid_client"
	invalidGrant     = "invalid_grant"
	unsupportedGrant = "unsupported_grant_type"
	unavailable      = "temporarily_unavailable"
)

func (g *Gate) serveToken(w http.ResponseWriter, r *http.Request) {
	telemetry.Name(w, "issue-token")
	if r.Method != http.MethodPost {
		reply.MethodNotAllowed(w, r, []string{http.MethodPost})
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Pragma", "no-cache") // RFC 6749 asks for both
	r.Body = http.MaxBytesReader(w, r.Body, maxFormSize)
	issued, err := g.grant(r)
	if err == nil {
		reply.JSON(w, http.StatusOK, TokenBody{issued.Token, "bearer", int64(issued.Lifetime / time.Second), accessTokenType})
		return
	}

	g.Refused(r.Context(), "issue-token", g.naming(r, err))
	switch refusal, ok := errors.AsType[*OAuthError](err); {
	case !ok:
		g.Log.ErrorContext(r.Context(), "a token could not be issued", "error", err)
		refuseToken(w, r, http.StatusServiceUnavailable, &OAuthError{unavailable, telemetry.Cite(r.Context(), err.Error())})
	case refusal.Code == invalidClient:
		if !fromBrowser(r) { // which would put a password dialog of its own over the console
			w.Header().Set("WWW-Authenticate", `Basic realm="lakegate"`)
		}
		refuseToken(w, r, http.StatusUnauthorized, refusal)
	default:
		refuseToken(w, r, http.StatusBadRequest, refusal)
	}
}

func refuseToken(w http.ResponseWriter, r *http.Request, status int, refusal *OAuthError) {
	reply.JSON(w, status, struct {
		Code        string `json:"error"`
		Description string `json:"error_description"`
		RequestID   string `json:"request_id"`
	}{refusal.Code, refusal.Description, auth.RequestOf(r.Context()).ID})
}

// naming adds the client to err, if it is one of ours. Any other ID may be a secret in the wrong place.
func (g *Gate) naming(r *http.Request, err error) error {
	if login, _ := loginOf(r); g.Tokens != nil && g.Tokens.HasClient(login.ID) {
		return fmt.Errorf("client %s: %w", login.ID, err)
	}
	return err
}

// grant ignores scopes, of which each engine sends its own: grants say what a client may do.
func (g *Gate) grant(r *http.Request) (token.Issued, error) {
	if g.Tokens == nil {
		return token.Issued{}, &OAuthError{unsupportedGrant, "this server has no auth section, and so issues no tokens: connect with no credential"}
	}
	if r.ParseForm() != nil || !r.PostForm.Has("grant_type") {
		return token.Issued{}, &OAuthError{invalidRequest, "want a form (application/x-www-form-urlencoded) of at most 64 KiB, with a grant_type"}
	}
	login, sent := loginOf(r)
	switch r.PostForm.Get("grant_type") {
	case clientCredentials:
		if login.ID == "" {
			return token.Issued{}, &OAuthError{invalidClient, "the client's ID is missing: a credential is ID:SECRET"}
		}
		return g.issue(login)
	case tokenExchange:
		return g.exchange(r.PostForm.Get("subject_token"), login, sent)
	}
	return token.Issued{}, &OAuthError{unsupportedGrant, "want the grant_type " + clientCredentials + " or " + tokenExchange}
}

// exchange renews a token, and never makes one for another caller. Java shows
// only the token while that lives, and adds its secret once it has expired.
func (g *Gate) exchange(subject string, login token.Login, loginSent bool) (token.Issued, error) {
	if subject == "" {
		return token.Issued{}, &OAuthError{invalidRequest, "subject_token is missing"}
	}
	if !loginSent {
		issued, err := g.Tokens.Renew(subject)
		return issued, coded(invalidGrant, err)
	}
	issued, err := g.issue(login)
	if err == nil && token.Subject(subject) != login.ID {
		return token.Issued{}, &OAuthError{invalidGrant, "a client may exchange only its own tokens"}
	}
	return issued, err
}

func (g *Gate) issue(login token.Login) (token.Issued, error) {
	issued, err := g.Tokens.Issue(login)
	return issued, coded(invalidClient, err)
}

// coded gives a code to err, if it is the caller's fault.
func coded(code string, err error) error {
	if errs.Is(err, errs.Unauthenticated) {
		return &OAuthError{code, err.Error()}
	}
	return err
}

// loginOf returns the client's ID and secret, and whether it sent a secret at all.
func loginOf(r *http.Request) (login token.Login, sent bool) {
	id, secret, basic := r.BasicAuth()
	if !basic {
		secrets, sent := r.PostForm["client_secret"]
		return token.Login{ID: r.PostForm.Get("client_id"), Secrets: secrets[:min(1, len(secrets))]}, sent
	}
	// RFC 6749 has both escaped, which Java and DuckDB leave out. No ID changes by being unescaped.
	login = token.Login{Secrets: []string{secret}}
	login.ID, _ = url.QueryUnescape(id)
	if unescaped, err := url.QueryUnescape(secret); err == nil {
		login.Secrets = append(login.Secrets, unescaped)
	}
	return login, true
}
