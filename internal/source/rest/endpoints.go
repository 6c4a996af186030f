package rest

import "github.com/lakegate/lakegate/internal/catalog"

// An endpoint is a method and a path, as the specification and /v1/config write them.
type endpoint string

const (
	listNamespaces  endpoint = "GET /v1/{prefix}/namespaces"
	createNamespace endpoint = "POST /v1/{prefix}/namespaces"
	loadNamespace   endpoint = "GET /v1/{prefix}/namespaces/{namespace}"
	dropNamespace   endpoint = "DELETE /v1/{prefix}/namespaces/{namespace}"
	updateNamespace endpoint = "POST /v1/{prefix}/namespaces/{namespace}/properties"

	commitTransaction endpoint = "POST /v1/{prefix}/transactions/commit"
	unregisterTable   endpoint = "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/unregister"
	loadCredentials   endpoint = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials"
)

// objectEndpoints are those that tables and views each have.
type objectEndpoints struct {
	list, create, load, exists, commit, drop, register, rename endpoint
}

var (
	tables = objectEndpoints{
		list:     "GET /v1/{prefix}/namespaces/{namespace}/tables",
		create:   "POST /v1/{prefix}/namespaces/{namespace}/tables",
		load:     "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}",
		exists:   "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}",
		commit:   "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}",
		drop:     "DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}",
		register: "POST /v1/{prefix}/namespaces/{namespace}/register",
		rename:   "POST /v1/{prefix}/tables/rename",
	}
	views = objectEndpoints{
		list:     "GET /v1/{prefix}/namespaces/{namespace}/views",
		create:   "POST /v1/{prefix}/namespaces/{namespace}/views",
		load:     "GET /v1/{prefix}/namespaces/{namespace}/views/{view}",
		exists:   "HEAD /v1/{prefix}/namespaces/{namespace}/views/{view}",
		commit:   "POST /v1/{prefix}/namespaces/{namespace}/views/{view}",
		drop:     "DELETE /v1/{prefix}/namespaces/{namespace}/views/{view}",
		register: "POST /v1/{prefix}/namespaces/{namespace}/register-view",
		rename:   "POST /v1/{prefix}/views/rename",
	}

	// assumedEndpoints are served by an upstream that lists none.
	assumedEndpoints = []endpoint{
		listNamespaces, createNamespace, loadNamespace, dropNamespace, updateNamespace, commitTransaction,
		tables.list, tables.create, tables.load, tables.commit, tables.drop, tables.register, tables.rename,
	}
	// assumedViewEndpoints are too, if it sets view-endpoints-supported.
	assumedViewEndpoints = []endpoint{views.list, views.create, views.load, views.commit, views.drop, views.rename}
	// laterEndpoints must be listed. The HEAD routes are not among them, since a load can answer those.
	laterEndpoints = []endpoint{views.register, unregisterTable}
)

func endpointsOf(kind catalog.Kind) *objectEndpoints {
	if kind == catalog.View {
		return &views
	}
	return &tables
}
