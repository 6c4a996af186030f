package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/server/reply"
)

// client is what the commands that call a running server have in common.
type client struct {
	server  string
	json    bool
	timeout time.Duration // a minute by default
}

func (c *client) addFlags(cmd *cobra.Command) {
	f := cmd.PersistentFlags()
	f.StringVar(&c.server, "server", "", "the server's `URL` (default $LAKEGATE_SERVER, or http://"+config.DefaultListen+")")
	f.BoolVar(&c.json, "json", false, "print JSON")
}

// call sends a request with no body to the admin API, and decodes the reply.
func (c *client) call(ctx context.Context, method, path string, into any) error {
	server := cmp.Or(c.server, os.Getenv("LAKEGATE_SERVER"), "http://"+config.DefaultListen)
	base, err := url.Parse(server)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return usageError{fmt.Errorf("--server: want a URL such as http://%s, got %q", config.DefaultListen, server)}
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.timeout, time.Minute))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(server, "/")+"/admin/v1/"+path, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no answer from %s: %w", base.Redacted(), failed.Err)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()

	var failure reply.ErrorBody
	if resp.StatusCode == http.StatusOK && json.UnmarshalRead(resp.Body, into) == nil {
		return nil
	} else if json.UnmarshalRead(resp.Body, &failure) == nil && failure.Error.Message != "" {
		return errors.New(printable(failure.Error.Message))
	}
	return fmt.Errorf("%s answered %s, and not as lakegate would", base.Redacted(), resp.Status)
}

func printJSON(w io.Writer, v any) error {
	data, err := json.Marshal(v, jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", data)
	}
	return err
}
