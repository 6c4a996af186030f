package admin

// The kinds of entry, in the order of a listing.
const (
	KindCatalog   = "catalog"
	KindNamespace = "namespace"
	KindTable     = "table"
	KindView      = "view"
)

// Entry is a catalog, namespace, table or view.
type Entry struct {
	Object
	Kind string   `json:"kind"`
	Path []string `json:"path"` // the parts of Name, without quotes
}

// Entries is a page of GET /admin/v1/objects.
type Entries struct {
	Entries []Entry `json:"objects"`
	Total   int     `json:"total"`          // on all pages
	Next    string  `json:"next,omitempty"` // the next page's "after"
}

// Matches is the reply to GET /admin/v1/search. It is whole only if CutShort and Failures are both empty.
type Matches struct {
	Entries  []Entry   `json:"objects"`
	CutShort string    `json:"cut_short,omitempty"` // why the search stopped early
	Failures []Failure `json:"failures"`
}

// Failure is a catalog or namespace that could not be searched.
type Failure struct {
	Name  string `json:"name"`
	Error string `json:"error"`
}

// Caller is the reply to GET /admin/v1/whoami.
type Caller struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups"`
	// Administers are the catalogs on all of which the caller has admin, and so may see the doubts of.
	Administers []string `json:"administers"`
}
