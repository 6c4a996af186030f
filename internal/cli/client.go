package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/certs"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/gate"
	"github.com/lakegate/lakegate/internal/server/reply"
)

// client is what the commands that call a running server have in common.
type client struct {
	server, caFile, tokenFile string

	json    bool
	timeout time.Duration // a minute by default
}

func (c *client) addFlags(cmd *cobra.Command) {
	c.addServerFlags(cmd)
	cmd.PersistentFlags().StringVar(&c.tokenFile, "token-file", "", "send the bearer token in this `FILE` (default: the token in $LAKEGATE_TOKEN)")
}

func (c *client) addServerFlags(cmd *cobra.Command) {
	f := cmd.PersistentFlags()
	f.StringVar(&c.server, "server", "", "the server's `URL` (default $LAKEGATE_SERVER, or http://"+config.DefaultListen+")")
	f.StringVar(&c.caFile, "ca-file", "", "also trust the authorities in this PEM `FILE` (default $LAKEGATE_CA_FILE)")
	f.BoolVar(&c.json, "json", false, "print JSON")
}

// call sends a request with no body to the admin API, and decodes the reply.
func (c *client) call(ctx context.Context, method, path string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.timeout, time.Minute))
	defer cancel()
	resp, err := c.open(ctx, method, path)
	if err != nil {
		return err
	}
	return decodeReply(resp, into)
}

// nameQuery starts the query of a call about the object that an argument names.
func nameQuery(name string) (url.Values, error) {
	if _, err := names.Parse(name); err != nil {
		return nil, usageError{err}
	}
	return url.Values{"name": {name}}, nil
}

// show makes one call, and prints its reply.
func show[Reply any](cmd *cobra.Command, c *client, method, path string, text func(io.Writer, Reply) error) error {
	var reply Reply
	if err := c.call(cmd.Context(), method, path, &reply); err != nil {
		return err
	}
	if c.json {
		return printJSON(cmd.OutOrStdout(), reply)
	}
	return text(cmd.OutOrStdout(), reply)
}

// open sends a request with no body to the admin API, and returns a 200 reply for the caller to read and close.
func (c *client) open(ctx context.Context, method, path string) (*http.Response, error) {
	req, err := c.request(ctx, method, "/admin/v1/"+path, nil)
	if err != nil {
		return nil, err
	}
	token, err := fileOrVariable(c.tokenFile, "LAKEGATE_TOKEN")
	if err != nil {
		return nil, fmt.Errorf("--token-file: %w", err)
	}
	if token = strings.TrimSpace(token); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return c.send(req)
}

// fileOrVariable returns what is in file, less a final newline, or with no file what is in the environment variable.
func fileOrVariable(file, variable string) (string, error) {
	if file == "" {
		return os.Getenv(variable), nil
	}
	content, err := os.ReadFile(file)
	text := strings.TrimSuffix(strings.TrimSuffix(string(content), "\n"), "\r")
	if err == nil && text == "" {
		err = fmt.Errorf("%s is empty", file)
	}
	return text, err
}

func (c *client) request(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	server := cmp.Or(c.server, os.Getenv("LAKEGATE_SERVER"), "http://"+config.DefaultListen)
	base, err := url.Parse(server)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, usageError{fmt.Errorf("--server: want a URL such as http://%s, got %q", config.DefaultListen, server)}
	}
	return http.NewRequestWithContext(ctx, method, strings.TrimSuffix(server, "/")+path, body)
}

// send returns a 200 reply, or else an error that says what to do.
func (c *client) send(req *http.Request) (*http.Response, error) {
	trust, err := certs.Trust(cmp.Or(c.caFile, os.Getenv("LAKEGATE_CA_FILE")), slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	req.Close = true
	resp, err := (&http.Client{Transport: certs.Transport(trust)}).Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("no answer from %s: %w%s", originOf(req), failed.Err, tlsAdvice(err))
	} else if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, refusalIn(resp)
	}
	return resp, nil
}

func originOf(req *http.Request) string { return req.URL.Scheme + "://" + req.URL.Host }

func tlsAdvice(err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return " (to trust its authority, give --ca-file)"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return " (use http:// in --server)"
	}
	return ""
}

const (
	maxRefusalSize = 1 << 20
	tokenAdvice    = "Give a token in $LAKEGATE_TOKEN or with --token-file. 'lakegate token CLIENT' gets one."
)

func refusalIn(resp *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRefusalSize)) // a part reads as a stranger's reply
	var (
		failure reply.ErrorBody
		oauth   gate.OAuthError
	)
	switch {
	case json.Unmarshal(body, &failure) == nil && failure.Error.Message != "":
		if resp.StatusCode == http.StatusUnauthorized {
			return fmt.Errorf("%s\n%s", printable(failure.Error.Message), tokenAdvice)
		}
		return errors.New(printable(failure.Error.Message))
	case json.Unmarshal(body, &oauth) == nil && oauth.Description != "":
		return errors.New(printable(oauth.Description))
	case resp.TLS == nil && bytes.Contains(body, []byte("HTTPS")): // as net/http and proxies put it
		return fmt.Errorf("%s speaks TLS: use https:// in --server", resp.Request.URL.Host)
	}
	return strangeReply(resp)
}

func decodeReply(resp *http.Response, into any) error {
	defer resp.Body.Close()
	if json.UnmarshalRead(resp.Body, into) != nil {
		return strangeReply(resp)
	}
	return nil
}

func strangeReply(resp *http.Response) error {
	return fmt.Errorf("%s answered %s, and not as lakegate would", originOf(resp.Request), resp.Status)
}

func printJSON(w io.Writer, v any) error {
	data, err := json.Marshal(v, jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", data)
	}
	return err
}
