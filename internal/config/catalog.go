package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The types of catalog.
const (
	Native = "native"
	HMS    = "hms"
	REST   = "rest"
)

// Catalog is one catalog that lakegate serves.
type Catalog struct {
	Type string `yaml:"type"`
	// Location is where new tables go. It and AllowedLocations are URIs once validated.
	Location         string      `yaml:"location"`
	AllowedLocations []string    `yaml:"allowed_locations"`
	ReadOnly         bool        `yaml:"read_only"`
	Maintenance      Maintenance `yaml:"maintenance"`
	Naming           `yaml:",inline"`
	Connection       `yaml:",inline"`
	Metastore        `yaml:",inline"`
	Upstream         `yaml:",inline"`
}

// Connection holds the keys of every catalog whose source is another server.
type Connection struct {
	URI            []string `yaml:"uri"`
	Timeout        Duration `yaml:"timeout"`
	MaxConnections int      `yaml:"max_connections"`
	// CAFile holds PEM certificates to trust besides the system's.
	CAFile string `yaml:"ca_file"`
}

// Metastore holds the keys that only a catalog of type hms takes.
type Metastore struct {
	Transport           string   `yaml:"transport"`
	User                string   `yaml:"user"`
	LockTimeout         Duration `yaml:"lock_timeout"`
	ConditionalAlter    bool     `yaml:"conditional_alter"`
	SendExpectedPointer bool     `yaml:"send_expected_pointer"`

	// ThriftListen is where Hive's clients are served; empty for nowhere.
	ThriftListen   string      `yaml:"thrift_listen"`
	ThriftInsecure bool        `yaml:"thrift_insecure"`
	Consistency    Consistency `yaml:"consistency"`
	VerifySample   float64     `yaml:"verify_sample"`

	ThriftKerberos *ThriftKerberos `yaml:"thrift_kerberos"` // nil for anonymous callers

	MetastoreLogin `yaml:",inline"`
	MetastoreTLS   `yaml:",inline"`
}

func (c *Catalog) setDefaults() {
	c.Transport = "plain"
	c.Timeout = Duration(time.Minute)
	c.LockTimeout = Duration(3 * time.Minute)
	c.MaxConnections = 32
	c.SendExpectedPointer = true
	c.Session = SharedSession
	c.Renewal.setDefaults()
}

// A catalog's name is a segment of URLs, which clients do not escape, and of paths.
var catalogName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,254}$`)

func (c *Config) validateCatalogs(r *report) {
	data := absolute(r, "data", c.Data)
	names := slices.Sorted(maps.Keys(c.Catalogs))
	for _, name := range names {
		path, catalog := "catalogs."+name, c.Catalogs[name]
		if !catalogName.MatchString(name) {
			r.addf(path, "a catalog's name may hold only letters, digits, _ and -")
		}
		if catalog.Type == Native && catalog.Location == "" {
			catalog.Location = filepath.Join(data, "warehouse", name)
		}
		catalog.validate(r, path, c.Renewal)
		c.Catalogs[name] = catalog
	}

	if c.DefaultCatalog != "" {
		oneOf(r, "default_catalog", c.DefaultCatalog, names...)
	} else if len(names) == 1 {
		c.DefaultCatalog = names[0]
	}
}

func (c *Catalog) validate(r *report, path string, renewal Renewal) {
	oneOf(r, path+".type", c.Type, Native, HMS, REST)
	switch c.Type {
	case Native:
	case HMS:
		c.validateMetastore(r, path)
	case REST:
		c.validateUpstream(r, path, renewal)
	default:
		return
	}
	c.refuseKeysOf(r, path, reflect.TypeFor[Connection](), HMS, REST)
	c.refuseKeysOf(r, path, reflect.TypeFor[Metastore](), HMS)
	c.refuseKeysOf(r, path, reflect.TypeFor[Upstream](), REST)
	positive(r, path+".timeout", c.Timeout)
	positive(r, path+".max_connections", c.MaxConnections)

	c.validateNaming(r, path)
	if c.Type != REST || c.Location != "" { // an upstream places its own tables
		c.Location = locationURI(r, path+".location", c.Location)
	}
	for i, location := range c.AllowedLocations {
		c.AllowedLocations[i] = locationURI(r, fmt.Sprintf("%s.allowed_locations[%d]", path, i), location)
	}
}

// refuseKeysOf reports each key of a section that the file has, unless the catalog is of one of the types.
func (c *Catalog) refuseKeysOf(r *report, path string, section reflect.Type, types ...string) {
	for _, key := range slices.Sorted(maps.Keys(fieldsOf(section))) {
		if r.inFile(path+"."+key) && !slices.Contains(types, c.Type) {
			r.addf(path+"."+key, "applies only to a catalog of type %s", strings.Join(types, " or "))
		}
	}
}

func (c *Catalog) validateMetastore(r *report, path string) {
	// hive.metastore.uris has commas, and is often pasted whole.
	c.URI = strings.FieldsFunc(strings.Join(c.URI, ","), func(r rune) bool { return r == ',' || r == ' ' })
	if len(c.URI) == 0 {
		r.addf(path+".uri", "is required, such as thrift://localhost:9083")
	}
	for i, uri := range c.URI {
		c.URI[i] = metastoreURI(r, path+".uri", uri)
	}
	oneOf(r, path+".transport", c.Transport, "plain", "framed")
	positive(r, path+".lock_timeout", c.LockTimeout)
	if c.ConditionalAlter && !c.SendExpectedPointer {
		r.addf(path+".send_expected_pointer", "cannot be false under conditional_alter, which relies on it")
	}
	if c.VerifySample < 0 || c.VerifySample > 1 {
		r.addf(path+".verify_sample", "want a share from 0 to 1, such as 0.01, got %v", c.VerifySample)
	}
}

const metastorePort = "9083"

// metastoreURI supplies the scheme and the port where they are left out.
func metastoreURI(r *report, path, uri string) string {
	address := strings.TrimRight(strings.TrimPrefix(uri, "thrift://"), "/")
	u, err := url.Parse("thrift://" + address)
	switch {
	case strings.Contains(address, "@"): // and so perhaps a password
		r.addf(path, "want thrift://HOST:PORT, with no user")
	case err != nil, u.Host != address, u.Hostname() == "", strings.HasSuffix(address, ":"), !isPort(cmp.Or(u.Port(), metastorePort)),
		isPort(address), strings.Count(address, ":") > 1 && !strings.HasPrefix(address, "["):
		r.addf(path, "want thrift://HOST:PORT, got %q", uri)
	default:
		return "thrift://" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), metastorePort))
	}
	return uri
}

var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)

// locationURI makes a URI of a plain path, since engines need the scheme.
func locationURI(r *report, path, location string) string {
	switch {
	case location == "":
		r.addf(path, "is required: a folder or a URI, such as s3://bucket/warehouse")
		return ""
	case hasScheme.MatchString(location):
		return location
	default:
		return "file://" + filepath.ToSlash(absolute(r, path, location))
	}
}

func absolute(r *report, path, folder string) string {
	if strings.HasPrefix(folder, "~") {
		r.addf(path, "~ is not expanded: write ${HOME}")
	}
	abs, err := filepath.Abs(folder)
	if err != nil {
		r.addf(path, "%v", err)
	}
	return abs
}
