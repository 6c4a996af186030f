package console

import (
	"context"
	"net/http"
	"net/url"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/server/reply"
)

const maxFormSize = 64 << 10

// signIn talks to the identity provider for the page, which may call no other origin and can keep no secret.
type signIn struct{ Options }

// ways tells the page how a person can sign in. A client's secret goes to the gate's own token endpoint.
func (s signIn) ways(w http.ResponseWriter, _ *http.Request) {
	required := s.Tokens != nil
	reply.JSON(w, http.StatusOK, map[string]bool{
		"required": required,
		"secret":   required && s.Tokens.HasClients(),
		"provider": required && s.Tokens.SignsIn(),
	})
}

func (s signIn) begin(ctx context.Context, form url.Values) (any, error) {
	return s.Tokens.BeginSignIn(ctx, form.Get("redirect_uri"))
}

func (s signIn) finish(ctx context.Context, form url.Values) (any, error) {
	if form.Get("code") == "" || form.Get("code_verifier") == "" {
		return nil, errs.Invalid.Errorf("want a code and a code_verifier")
	}
	token, err := s.Tokens.FinishSignIn(ctx, form.Get("redirect_uri"), form.Get("code"), form.Get("code_verifier"))
	return map[string]string{"access_token": token}, err
}

func (s signIn) step(take func(context.Context, url.Values) (any, error)) http.Handler {
	answer := func(r *http.Request) (any, error) {
		if s.Tokens == nil {
			return nil, errs.Unsupported.Errorf("this server has no auth section, so nobody signs in")
		}
		if r.ParseForm() != nil || r.PostForm.Get("redirect_uri") == "" {
			return nil, errs.Invalid.Errorf("want a form (application/x-www-form-urlencoded) of at most 64 KiB, with a redirect_uri")
		}
		return take(r.Context(), r.PostForm)
	}
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := answer(r)
		if err != nil {
			s.Refused(r.Context(), "sign-in", err)
			reply.Error(w, r, s.Log, err)
			return
		}
		reply.JSON(w, http.StatusOK, body)
	}), maxFormSize)
}
