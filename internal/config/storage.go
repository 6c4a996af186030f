package config

import (
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore"
)

// The values of [Remote.Credentials].
const (
	DefaultCredentials   = "default"
	AnonymousCredentials = "anonymous"
)

// Storage says how to reach the locations under a prefix.
type Storage struct {
	Prefix string        `yaml:"prefix"`
	Limits StorageLimits `yaml:"limits"`
	Remote `yaml:",inline"`
	S3     `yaml:",inline"`
	Azure  `yaml:",inline"`
	GCS    `yaml:",inline"`

	// Location is Prefix, resolved.
	Location objstore.Location `yaml:"-"`
}

// StorageLimits hold each caller to its own rates.
type StorageLimits struct {
	Serving  Rates `yaml:"serving"`
	Recycler Rates `yaml:"recycler"`
}

// Rates limit requests to a store. Zero is no limit.
type Rates struct {
	ReadsPerSecond  float64 `yaml:"reads_per_second"`
	WritesPerSecond float64 `yaml:"writes_per_second"`
	BytesPerSecond  Size    `yaml:"bytes_per_second"`
}

// Remote holds the keys of every store but local files and HDFS.
type Remote struct {
	Endpoint    string  `yaml:"endpoint"`
	CAFile      string  `yaml:"ca_file"`
	Credentials string  `yaml:"credentials"`
	Renewal     Renewal `yaml:"renewal"`
	Vend        *Vend   `yaml:"vend"`
}

// S3 holds the keys that only an s3:// prefix takes.
type S3 struct {
	Region           string            `yaml:"region"`
	PathStyle        bool              `yaml:"path_style"`
	AccessKeyID      credential.Secret `yaml:"access_key_id"`
	SecretAccessKey  credential.Secret `yaml:"secret_access_key"`
	SessionToken     credential.Secret `yaml:"session_token"`
	WebIdentityToken credential.Secret `yaml:"web_identity_token"`
	RoleARN          string            `yaml:"role_arn"`
	ExternalID       credential.Secret `yaml:"external_id"`
	STSEndpoint      string            `yaml:"sts_endpoint"`
}

// Azure holds the keys that only an abfss:// prefix takes.
type Azure struct {
	AccountKey    credential.Secret `yaml:"account_key"`
	SASToken      credential.Secret `yaml:"sas_token"`
	TenantID      string            `yaml:"tenant_id"`
	ClientID      string            `yaml:"client_id"`
	ClientSecret  credential.Secret `yaml:"client_secret"`
	AuthorityHost string            `yaml:"authority_host"`
}

// GCS holds the keys that only a gs:// prefix takes.
type GCS struct {
	ServiceAccountKey credential.Secret `yaml:"service_account_key"`
}

func (s *Storage) setDefaults() { s.Renewal.setDefaults() }

// StorageFor returns the entry that serves location: the one with the longest prefix.
func (c *Config) StorageFor(location string) (found Storage, ok bool) {
	for _, s := range c.Storage {
		if objstore.Within(s.Prefix, location) && (!ok || len(s.Location.Key) > len(found.Location.Key)) {
			found, ok = s, true
		}
	}
	return found, ok
}

// Settings returns the keys that have a value, by their paths, with secrets masked.
func (s Storage) Settings() map[string]string {
	settings := map[string]string{}
	var add func(path string, section any)
	add = func(path string, section any) {
		for key, value := range valuesOf(section) {
			switch v := value.Interface().(type) {
			case StorageLimits, Rates, Renewal:
				if !value.IsZero() {
					add(path+key+".", value.Addr().Interface())
				}
			case *Vend:
				if v != nil {
					add(path+key+".", v)
				}
			case Duration:
				settings[path+key] = time.Duration(v).String()
			default:
				if !value.IsZero() || key == "enabled" {
					settings[path+key] = fmt.Sprint(v)
				}
			}
		}
	}
	add("", &s)
	return settings
}

// valuesOf returns the fields of the struct that section points to, by key.
func valuesOf(section any) map[string]reflect.Value {
	v := reflect.ValueOf(section).Elem()
	values := map[string]reflect.Value{}
	for key, index := range fieldsOf(v.Type()) {
		values[key] = v.FieldByIndex(index)
	}
	return values
}

func (c *Config) validateStorage(r *report) {
	c.Renewal.validate(r, "renewal")
	for i := range c.Storage {
		s, path := &c.Storage[i], fmt.Sprintf("storage[%d]", i)
		if !s.resolve(r, path+".prefix") {
			continue
		}
		if j := slices.IndexFunc(c.Storage[:i], func(other Storage) bool { return other.Location == s.Location }); j >= 0 {
			r.addf(path+".prefix", "names the same place as storage[%d]", j)
		}
		s.Limits.Serving.validate(r, path+".limits.serving")
		s.Limits.Recycler.validate(r, path+".limits.recycler")
		s.refuseForeignKeys(r, path)
		if _, remote := identities[s.Location.Scheme]; !remote {
			s.Remote = Remote{}
			continue
		}
		s.Endpoint = strings.TrimRight(s.Endpoint, "/") // engines are given it too
		checkEndpoint(r, path+".endpoint", s.Endpoint, "https", "http")
		checkEndpoint(r, path+".sts_endpoint", s.STSEndpoint, "https", "http")
		checkEndpoint(r, path+".authority_host", s.AuthorityHost, "https")
		s.validateCredential(r, path)
		s.validateVend(r, path+".vend")
		s.Renewal.inherit(r, path+".renewal", c.Renewal)
	}
}

var storeName = regexp.MustCompile(`^[\w$.-]*$`)

// resolve sets Location. It never quotes the prefix, where people paste keys and signatures.
func (s *Storage) resolve(r *report, path string) bool {
	l, err := objstore.ParseLocation(s.Prefix)
	_, remote := identities[l.Scheme]
	switch {
	case err != nil, !remote && l.Scheme != objstore.SchemeFile && l.Scheme != objstore.SchemeHDFS, !objstore.Within(s.Prefix, s.Prefix):
		r.addf(path, "want s3://BUCKET/, abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/, gs://BUCKET/, hdfs://HOST/ or file:///, and any folder")
	case remote && (!storeName.MatchString(l.Bucket+l.Host) || strings.Contains(l.Key, "?")):
		r.addf(path, "must hold no user, port or query: endpoints and credentials have keys of their own")
	default:
		if l.Key != "" {
			l.Key = strings.TrimSuffix(l.Key, "/") + "/"
		}
		s.Location = l
		return true
	}
	return false
}

func (s *Storage) refuseForeignKeys(r *report, path string) {
	scheme := s.Location.Scheme
	for _, group := range []struct {
		keys    any
		applies bool
		to      string
	}{
		{&s.Remote, scheme != objstore.SchemeFile && scheme != objstore.SchemeHDFS, "s3://, abfss:// or gs://"},
		{&s.S3, scheme == objstore.SchemeS3, "s3://"},
		{&s.Azure, scheme == objstore.SchemeAzure, "abfss://"},
		{&s.GCS, scheme == objstore.SchemeGCS, "gs://"},
	} {
		for _, key := range slices.Sorted(maps.Keys(valuesOf(group.keys))) {
			if !group.applies && r.inFile(path+"."+key) {
				r.addf(path+"."+key, "applies only to a prefix that starts with %s", group.to)
			}
		}
	}
}

func (l Rates) validate(r *report, path string) {
	if l.ReadsPerSecond < 0 {
		r.addf(path+".reads_per_second", "must not be negative")
	}
	if l.WritesPerSecond < 0 {
		r.addf(path+".writes_per_second", "must not be negative")
	}
}

// checkEndpoint never quotes the URL, which may be a signed one.
func checkEndpoint(r *report, path, endpoint string, schemes ...string) {
	if endpoint == "" {
		return
	}
	u, err := url.Parse(endpoint)
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Host == "" || u.User != nil || strings.ContainsAny(endpoint, "?#") {
		r.addf(path, "want an %s URL with no user or query", strings.Join(schemes, " or "))
	}
}
