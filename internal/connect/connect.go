// Package connect writes the settings with which an engine reaches a gateway, in that engine's own syntax.
package connect

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/lakegate/lakegate/internal/errs"
)

// engine is what differs between engines.
type engine struct {
	comment  string   // starts one
	usage    string   // says where the text goes
	trust    string   // says how to trust a private authority
	lowers   bool     // it cannot tell names apart by case
	lettered bool     // it wants a name to start with a letter
	reserved []string // names that its own catalogs have, in lower case

	rest, thrift func(*Settings, target) error // thrift is nil if it has no client of the metastore
	write        func(*strings.Builder, []Block)
}

var engines = map[string]engine{
	"spark": spark, "trino": trino, "flink": flink, "doris": doris, "duckdb": duckDB, "pyiceberg": pyIceberg,
}

// Engines returns the names that [Request.Engine] takes.
func Engines() []string { return slices.Sorted(maps.Keys(engines)) }

// Request says which settings are wanted.
type Request struct {
	Engine  string
	Catalog string // empty for all
	As      string // the engine's name for the only catalog; empty for its own
	Thrift  bool   // go through the Thrift listeners
	URL     string // where the engine finds the door; empty to work that out
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*$`)

// Validate finds the mistakes that need no server to be found.
func (r Request) Validate() error {
	e, known := engines[r.Engine]
	switch {
	case !known:
		return errs.Invalid.Errorf("unknown engine %q: want one of %s", r.Engine, strings.Join(Engines(), ", "))
	case r.Thrift && e.thrift == nil:
		return errs.Invalid.Errorf("--thrift: %s has no client of the Hive Metastore", r.Engine)
	case r.As != "" && !plainName.MatchString(r.As):
		return errs.Invalid.Errorf("--as: a name may hold only letters, digits, _ and -")
	case r.URL == "":
		return nil
	}
	schemes, example := []string{"http", "https"}, "https://gate.example.com"
	if r.Thrift {
		schemes, example = []string{"thrift"}, "thrift://gate.example.com:9084"
	}
	if u, err := url.Parse(r.URL); err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" || u.User != nil {
		return errs.Invalid.Errorf("--url: want a URL such as %s, with no user", example)
	}
	return nil
}

// target is a catalog as one engine is to see it.
type target struct {
	Catalog
	alias, url string
	thrift     bool
}

// For returns the settings that r asks for. server is the URL at which g was found.
func For(g Gateway, server string, r Request) (*Settings, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	catalogs, err := r.choose(g.Catalogs)
	if err != nil {
		return nil, err
	}
	base, err := url.Parse(cmp.Or(g.URL, server))
	if err != nil {
		return nil, errs.Invalid.Errorf("the server's URL: %w", err)
	}
	base.User = nil

	e, s := engines[r.Engine], &Settings{Engine: r.Engine}
	s.notef("%s", e.usage)
	taken := slices.Clone(e.reserved)
	for _, c := range catalogs {
		add, found := e.rest, base.String()
		if r.Thrift {
			add, found = e.thrift, c.Door.url(base.Hostname())
		}
		t := target{Catalog: c, alias: e.alias(cmp.Or(r.As, c.Name), taken), url: strings.TrimRight(cmp.Or(r.URL, found), "/"), thrift: r.Thrift}
		taken = append(taken, t.alias)
		if err := add(s, t); err != nil {
			return nil, err
		}
		s.advise(e, t)
	}
	s.finish(e)
	return s, nil
}

func (r Request) choose(all []Catalog) ([]Catalog, error) {
	var chosen []Catalog
	var names []string
	for _, c := range all {
		names = append(names, c.Name)
		if (r.Catalog == "" || r.Catalog == c.Name) && (!r.Thrift || c.Door != nil) {
			chosen = append(chosen, c)
		}
	}
	switch {
	case r.Catalog != "" && !slices.Contains(names, r.Catalog):
		return nil, errs.NotFound.Errorf("no catalog is named %q: the server has %s", r.Catalog, strings.Join(names, ", "))
	case len(chosen) == 0 && r.Thrift:
		return nil, errs.NotFound.Errorf("--thrift: thrift_listen is not set on %s", cmp.Or(r.Catalog, "any catalog"))
	case len(chosen) == 0:
		return nil, errs.NotFound.Errorf("the server shows no catalog")
	case len(chosen) > 1 && (r.As != "" || r.Thrift && r.URL != ""):
		return nil, errs.Invalid.Errorf("--as, or --url with --thrift, is for one catalog: choose it with --catalog")
	}
	return chosen, nil
}

// alias returns the engine's name for a catalog: its own, if the engine can use that.
func (e engine) alias(name string, taken []string) string {
	if e.lowers {
		name = strings.ToLower(name)
	}
	isName := func(other string) bool { return strings.EqualFold(name, other) }
	for slices.ContainsFunc(taken, isName) || e.lettered && strings.IndexFunc(name, unicode.IsLetter) != 0 {
		name = "lakegate_" + name
	}
	return name
}

// url takes a listener on every address to be on the host that serves HTTP.
func (d *Door) url(httpHost string) string {
	host, port, _ := net.SplitHostPort(d.Listen) // the server has validated it
	if ip, _ := netip.ParseAddr(host); host == "" || ip.IsUnspecified() {
		host = httpHost
	}
	return "thrift://" + net.JoinHostPort(host, port)
}
