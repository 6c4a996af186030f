package credential

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
)

var (
	secretParameters = []string{"assertion", "client_assertion", "client_secret", "password", "refresh_token", "subject_token"}
	secretHeaders    = []string{"Authorization", "Secret", "X-Identity-Header"}
	// A pattern finds the token in a reply that is not valid JSON too.
	issuedToken = regexp.MustCompile(`(?i)"(?:access|id|refresh)_?token"\s*:\s*"([^"]+)`)
)

// OverHTTP makes a Provider of a function that speaks OAuth2 through the client
// that it is given. Those requests end with the provider's context, and leave no
// connection open. Libraries quote a server's reply in their errors, so each
// secret that crossed the wire is masked there, even one that we never saw.
func OverHTTP[T any](base *http.Client, obtain func(context.Context, *http.Client) (T, time.Time, error)) Provider[T] {
	return func(ctx context.Context) (T, time.Time, error) {
		wire := &exchange{ctx: ctx, base: base.Transport}
		client := *base
		client.Transport = wire
		value, expires, err := obtain(ctx, &client)
		if err != nil {
			wire.mu.Lock()
			defer wire.mu.Unlock()
			err = errors.New(Redact(err.Error(), wire.secrets...))
		}
		return value, expires, err
	}
}

// exchange notes the secrets in the requests and replies of one renewal.
type exchange struct {
	ctx  context.Context
	base http.RoundTripper

	mu      sync.Mutex
	secrets []string
}

func (e *exchange) RoundTrip(req *http.Request) (*http.Response, error) {
	// Some libraries pass on no context, and others add a short deadline to ours.
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(e.ctx, cancel)()
	req = req.WithContext(ctx)
	req.Close = true

	sent, err := buffer(&req.Body)
	if err != nil {
		return nil, err
	}
	form, _ := url.ParseQuery(sent) // a body that is no form has no parameters
	for _, name := range secretParameters {
		e.note(form.Get(name))
	}
	for _, name := range secretHeaders {
		value := req.Header.Get(name)
		e.note(value[strings.LastIndexByte(value, ' ')+1:])
	}

	resp, err := e.base.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	received, err := buffer(&resp.Body)
	if err != nil {
		return nil, err
	}
	for _, match := range issuedToken.FindAllStringSubmatch(received, -1) {
		e.note(match[1])
	}
	return resp, nil
}

func (e *exchange) note(secret string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.secrets = append(e.secrets, secret)
}

// buffer returns the text of a body, and leaves a copy in its place.
func buffer(body *io.ReadCloser) (string, error) {
	if *body == nil || *body == http.NoBody {
		return "", nil
	}
	defer (*body).Close()
	content, err := io.ReadAll(io.LimitReader(*body, maxSecretSize))
	*body = io.NopCloser(bytes.NewReader(content))
	return string(content), err
}
