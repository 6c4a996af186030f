package cli

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakegate/lakegate/internal/connect"
)

func connectCommand() *cobra.Command {
	var (
		c       client
		request connect.Request
	)
	cmd := &cobra.Command{
		Use:   "connect ENGINE",
		Short: "Print the settings with which an engine reaches this server",
		Long: `Print the settings with which an engine reaches this server.

ENGINE is one of ` + strings.Join(connect.Engines(), ", ") + `. The settings
cover each catalog that you may see, with its login and storage, and keep the
engine's own cache and token from going stale. Secrets are placeholders, such
as <CLIENT_SECRET>. The settings for Doris are untested.`,
		Example: `  lakegate connect spark >> conf/spark-defaults.conf
  lakegate connect trino --catalog lake > etc/catalog/lake.properties
  lakegate connect trino --catalog hive --thrift
  lakegate connect pyiceberg --url https://gate.example.com`,
		ValidArgs: connect.Engines(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("want one engine: %s", strings.Join(connect.Engines(), ", "))
			}
			request.Engine = strings.ToLower(args[0])
			return request.Validate()
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			var gateway connect.Gateway
			if err := c.call(cmd.Context(), http.MethodGet, "connect", &gateway); err != nil {
				return err
			}
			root, err := c.request(cmd.Context(), http.MethodGet, "", nil)
			if err != nil {
				return err
			}
			settings, err := connect.For(gateway, root.URL.String(), request)
			if err != nil {
				return err
			}
			if c.json {
				return printJSON(cmd.OutOrStdout(), settings)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), settings.Text)
			return err
		},
	}
	c.addFlags(cmd)
	f := cmd.Flags()
	f.StringVar(&request.Catalog, "catalog", "", "only the catalog of this `NAME`")
	f.StringVar(&request.As, "as", "", "give the catalog this `NAME` in the engine")
	f.BoolVar(&request.Thrift, "thrift", false, "go through thrift_listen, which has Hive tables too")
	f.StringVar(&request.URL, "url", "", "the `URL` at which the engine finds lakegate (default: public_url, or that of --server)")
	_ = cmd.RegisterFlagCompletionFunc("catalog", c.completeCatalog) // the flag is there
	return cmd
}
