package rest

import (
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
)

const (
	configEndpoint      = "GET /v1/config"
	transactionEndpoint = "POST /v1/{prefix}/transactions/commit"
	credentialsEndpoint = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials"
)

// routes is what is served, and what /v1/config advertises. An endpoint, as
// the spec writes it, is also a pattern for [http.ServeMux].
var routes = []struct {
	endpoint string
	handle   handler
}{
	{"GET /v1/{prefix}/namespaces", listNamespaces},
	{"POST /v1/{prefix}/namespaces", createNamespace},
	{"GET /v1/{prefix}/namespaces/{namespace}", loadNamespace},
	{"HEAD /v1/{prefix}/namespaces/{namespace}", namespaceExists},
	{"DELETE /v1/{prefix}/namespaces/{namespace}", dropNamespace},
	{"POST /v1/{prefix}/namespaces/{namespace}/properties", updateNamespace},

	{"GET /v1/{prefix}/namespaces/{namespace}/tables", list(catalog.Table)},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables", delegating(createTable)},
	{"GET /v1/{prefix}/namespaces/{namespace}/tables/{table}", delegating(loadTable)},
	{"HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}", exists(catalog.Table)},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}", commitTable},
	{"DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}", dropTable},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/unregister", unregisterTable},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/metrics", reportMetrics},
	{credentialsEndpoint, loadCredentials},
	{"POST /v1/{prefix}/namespaces/{namespace}/register", delegating(register(catalog.Table))},
	{"POST /v1/{prefix}/tables/rename", rename(catalog.Table)},
	{transactionEndpoint, commitTransaction},

	{"GET /v1/{prefix}/namespaces/{namespace}/views", list(catalog.View)},
	{"POST /v1/{prefix}/namespaces/{namespace}/views", createView},
	{"GET /v1/{prefix}/namespaces/{namespace}/views/{view}", loadView},
	{"HEAD /v1/{prefix}/namespaces/{namespace}/views/{view}", exists(catalog.View)},
	{"POST /v1/{prefix}/namespaces/{namespace}/views/{view}", commitView},
	{"DELETE /v1/{prefix}/namespaces/{namespace}/views/{view}", dropView},
	{"POST /v1/{prefix}/namespaces/{namespace}/register-view", register(catalog.View)},
	{"POST /v1/{prefix}/views/rename", rename(catalog.View)},
}

// endpoints lists what a catalog serves in full. A transaction of one table is
// accepted everywhere, but a client that sees the endpoint sends any through it.
func endpoints(features catalog.Features) []string {
	return slices.DeleteFunc(Routes(), func(endpoint string) bool {
		return endpoint == configEndpoint || slices.Contains(features.Lacks, endpoint) ||
			endpoint == transactionEndpoint && !features.MultiTableTransactions ||
			endpoint == credentialsEndpoint && !features.Vending
	})
}

// Routes returns the pattern of every route.
func Routes() []string {
	all := []string{configEndpoint}
	for _, r := range routes {
		all = append(all, r.endpoint)
	}
	return all
}
