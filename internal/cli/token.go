package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lakegate/lakegate/internal/server/gate"
)

func tokenCommand() *cobra.Command {
	var (
		c          client
		secretFile string
	)
	cmd := &cobra.Command{
		Use:   "token CLIENT",
		Short: "Get a token for one of the server's clients",
		Long: `Get a token for one of the clients under auth.clients, and print it.

The client's secret comes from --secret-file, $LAKEGATE_CLIENT_SECRET or a
prompt. It is never an argument, which other users of the machine could see.`,
		Example: `  export LAKEGATE_TOKEN=$(lakegate token operator)
  lakegate status`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			secret, err := clientSecret(cmd.Context(), secretFile, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			token, err := c.fetchToken(cmd.Context(), args[0], secret)
			if err != nil {
				return err
			}
			if c.json {
				return printJSON(cmd.OutOrStdout(), token)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), printable(token.AccessToken))
			return err
		},
	}
	c.addServerFlags(cmd)
	cmd.Flags().StringVar(&secretFile, "secret-file", "", "read the client's secret from this `FILE`")
	return cmd
}

func clientSecret(ctx context.Context, file string, prompt io.Writer) (string, error) {
	if secret, err := fileOrVariable(file, "LAKEGATE_CLIENT_SECRET"); err != nil {
		return "", fmt.Errorf("--secret-file: %w", err)
	} else if secret != "" {
		return secret, nil
	}
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) {
		return "", usageError{errors.New("give the client's secret with --secret-file, or in $LAKEGATE_CLIENT_SECRET")}
	}
	fmt.Fprint(prompt, "Secret: ")
	defer fmt.Fprintln(prompt)
	return readHidden(ctx, stdin)
}

// readHidden reads a line without showing it. If interrupted, it leaves the terminal as it found it.
func readHidden(ctx context.Context, terminal int) (string, error) {
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(terminal)
		done <- err
	}()
	select {
	case err := <-done:
		return string(line), err
	case <-ctx.Done():
		return "", errors.Join(context.Cause(ctx), term.Restore(terminal, before))
	}
}

func (c *client) fetchToken(ctx context.Context, id, secret string) (token gate.TokenBody, _ error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	req, err := c.request(ctx, http.MethodPost, gate.TokensPath, strings.NewReader("grant_type=client_credentials"))
	if err != nil {
		return token, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth(url.QueryEscape(id), url.QueryEscape(secret)) // unlike a form, it follows no redirect to another host
	resp, err := c.send(req)
	if err != nil {
		return token, err
	}
	err = decodeReply(resp, &token)
	return token, err
}
