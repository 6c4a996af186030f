package rest

import "github.com/lakegate/lakegate/internal/catalog"

const transactionEndpoint = "POST /v1/{prefix}/transactions/commit"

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
	{"POST /v1/{prefix}/namespaces/{namespace}/tables", createTable},
	{"GET /v1/{prefix}/namespaces/{namespace}/tables/{table}", loadTable},
	{"HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}", exists(catalog.Table)},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}", commitTable},
	{"DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}", dropTable},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/unregister", unregisterTable},
	{"POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/metrics", reportMetrics},
	{"POST /v1/{prefix}/namespaces/{namespace}/register", register(catalog.Table)},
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
	var served []string
	for _, r := range routes {
		if r.endpoint != transactionEndpoint || features.MultiTableTransactions {
			served = append(served, r.endpoint)
		}
	}
	return served
}
