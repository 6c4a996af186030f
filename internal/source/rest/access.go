package rest

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
)

func forUser(ctx context.Context) bool {
	_, ok := catalog.UserTokenOf(ctx)
	return ok
}

// delegation returns the header that asks the upstream for storage credentials, or nil if the caller
// is not to have them. Those that our own token gets may write, so they are no use to a reader.
func delegation(ctx context.Context, kind catalog.Kind) http.Header {
	d := catalog.DelegationOf(ctx)
	if kind == catalog.Table && (d == catalog.WriteFiles || d == catalog.ReadFiles && forUser(ctx)) {
		return http.Header{"X-Iceberg-Access-Delegation": {"vended-credentials"}}
	}
	return nil
}

// withAccess adds what the upstream vended, if that was asked for with a [delegation].
func (b *loadBody) withAccess(delegation http.Header) catalog.Loaded {
	loaded := b.loaded()
	if delegation == nil {
		return loaded
	}
	access := &catalog.Access{Config: storageSettings(b.Config)}
	for _, c := range b.Credentials {
		access.Credentials = append(access.Credentials, catalog.StorageCredential{Prefix: c.Prefix, Config: storageSettings(c.Config)})
	}
	// An older upstream vends in config alone, and a client renews from storage-credentials alone.
	if access.Credentials == nil && access.HasCredentials() {
		var table struct {
			Location string `json:"location"`
		}
		if json.Unmarshal(b.Metadata, &table) == nil {
			access.Credentials = []catalog.StorageCredential{{Prefix: table.Location, Config: maps.Clone(access.Config)}}
		}
	}
	if len(access.Config)+len(access.Credentials) > 0 {
		loaded.Access = access
	}
	return loaded
}

// storageSettings returns the keys that tell a client how to reach files. Others may
// hold a token for the upstream, or send the client to the upstream's signer with ours.
func storageSettings(config map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range config {
		if startsWithAny(key, "s3.", "client.", "adls.", "gcs.", "oss.") && !startsWithAny(key, "s3.sign", "s3.remote-signing") {
			kept[key] = value
		}
	}
	return kept
}

func startsWithAny(key string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
