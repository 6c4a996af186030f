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
	endpoint  string
	operation string // in metrics and traces
	handle    handler
}{
	{"GET /v1/{prefix}/namespaces", "list-namespaces", listNamespaces},
	{"POST /v1/{prefix}/namespaces", "create-namespace", createNamespace},
	{"GET /v1/{prefix}/namespaces/{namespace}", "load-namespace", loadNamespace},
	{"HEAD /v1/{prefix}/namespaces/{namespace}", "namespace-exists", namespaceExists},
	{"DELETE /v1/{prefix}/namespaces/{namespace}", "drop-namespace", dropNamespace},
	{"POST /v1/{prefix}/namespaces/{namespace}/properties", "update-namespace", updateNamespace},

	{"GET /v1/{prefix}/namespaces/{namespace}/tables", "list-tables", list(catalog.Table)},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables", "create-table", delegating(createTable)},
	{"GET /v1/{prefix}/namespaces/{namespace}/tables/{table}", "load-table", delegating(loadTable)},
	{"HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}", "table-exists", exists(catalog.Table)},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}", "commit-table", commitTable},
	{"DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}", "drop-table", dropTable},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/unregister", "unregister-table", unregisterTable},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/metrics", "report-metrics", reportMetrics},
	{credentialsEndpoint, "load-credentials", loadCredentials},
	{"POST /v1/{prefix}/namespaces/{namespace}/register", "register-table", delegating(register(catalog.Table))},
	{"POST /v1/{prefix}/tables/rename", "rename-table", rename(catalog.Table)},
	{transactionEndpoint, "commit-transaction", commitTransaction},

	{"GET /v1/{prefix}/namespaces/{namespace}/views", "list-views", list(catalog.View)},
	{"POST /v1/{prefix}/namespaces/{namespace}/views", "create-view", createView},
	{"GET /v1/{prefix}/namespaces/{namespace}/views/{view}", "load-view", loadView},
	{"HEAD /v1/{prefix}/namespaces/{namespace}/views/{view}", "view-exists", exists(catalog.View)},
	{"POST /v1/{prefix}/namespaces/{namespace}/views/{view}", "commit-view", commitView},
	{"DELETE /v1/{prefix}/namespaces/{namespace}/views/{view}", "drop-view", dropView},
	{"POST /v1/{prefix}/namespaces/{namespace}/register-view", "register-view", register(catalog.View)},
	{"POST /v1/{prefix}/views/rename", "rename-view", rename(catalog.View)},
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
