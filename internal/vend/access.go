package vend

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/names"
)

// refreshSuffix ends the name of each property that says where a client renews its credential.
const refreshSuffix = "refresh-credentials-endpoint"

// refreshPath is relative, so a client finds it under the URI by which it knows lakegate.
func refreshPath(catalogName string, id names.ID) string {
	return "v1/" + url.PathEscape(catalogName) + "/namespaces/" + url.PathEscape(id.Namespace.Key()) + "/tables/" + url.PathEscape(id.Name) + "/credentials"
}

// accessOf lists the credentials. For clients that know no such list, it also
// merges them into the source's own config, if any; the first prevails.
func accessOf(credentials []issued, refresh string, source *catalog.Access) *catalog.Access {
	access := &catalog.Access{Config: map[string]string{}, Credentials: make([]catalog.StorageCredential, len(credentials))}
	if source != nil {
		maps.Copy(access.Config, source.Config)
	}
	ofKind := map[string]int{}
	for _, c := range credentials {
		ofKind[c.refreshKey]++
	}
	for i, c := range slices.Backward(credentials) {
		config := maps.Clone(c.Config)
		if refresh != "" && ofKind[c.refreshKey] == 1 { // Java rejects a refresh that brings two of a kind
			config[c.refreshKey] = refresh
		}
		maps.Copy(access.Config, config)
		access.Credentials[i] = catalog.StorageCredential{Prefix: c.Prefix, Config: config}
	}
	return access
}

// redirected returns a source's access with refresh in place of its refresh
// endpoints, to which a client would send lakegate's token and the source's names.
func redirected(access *catalog.Access, refresh string) *catalog.Access {
	if access == nil {
		return nil
	}
	redirect := func(config map[string]string) map[string]string {
		ours := make(map[string]string, len(config))
		for key, value := range config {
			if !strings.HasSuffix(key, refreshSuffix) {
				ours[key] = value
			} else if refresh != "" {
				ours[key] = refresh
			}
		}
		return ours
	}
	ours := &catalog.Access{Config: redirect(access.Config)}
	for _, c := range access.Credentials {
		ours.Credentials = append(ours.Credentials, catalog.StorageCredential{Prefix: c.Prefix, Config: redirect(c.Config)})
	}
	return ours
}
