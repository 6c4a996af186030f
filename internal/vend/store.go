package vend

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/objstore"
)

// Store is a storage prefix, as clients are to reach it.
type Store struct {
	Prefix objstore.Location
	// TTL is the lifetime of a credential, and zero if the store vends none.
	TTL time.Duration
	// Endpoint is empty for the cloud's own.
	Endpoint string

	Region    string // of S3
	PathStyle bool   // of S3
	// WholeContainer says that Azure's SAS is not one directory's.
	WholeContainer bool
}

func (s Store) vends() bool { return s.TTL > 0 }

func (s Store) onePerFolder() bool {
	return s.Prefix.Scheme == objstore.SchemeAzure && !s.WholeContainer
}

// revealed is an [objstore.Vended] as text, with its expiry in milliseconds.
type revealed struct{ id, secret, token, expires string }

// properties returns the settings of Iceberg's FileIO for a folder, and the key of its refresh endpoint.
func (s Store) properties(folder string, c revealed) (config map[string]string, refreshKey string) {
	switch s.Prefix.Scheme {
	case objstore.SchemeS3:
		config, refreshKey = s.s3Properties(c), "client."+refreshSuffix
	case objstore.SchemeAzure:
		config, refreshKey = s.azureProperties(folder, c), "adls."+refreshSuffix
	default:
		config, refreshKey = s.gcsProperties(c), "gcs.oauth2."+refreshSuffix
	}
	maps.DeleteFunc(config, func(_, value string) bool { return value == "" })
	return config, refreshKey
}

func (s Store) s3Properties(c revealed) map[string]string {
	region := cmp.Or(s.Region, "us-east-1")
	return map[string]string{
		"s3.access-key-id":               c.id,
		"s3.secret-access-key":           c.secret,
		"s3.session-token":               c.token,
		"s3.session-token-expires-at-ms": c.expires,
		"s3.endpoint":                    s.Endpoint,
		"s3.path-style-access":           strconv.FormatBool(s.PathStyle),
		"s3.region":                      region,
		"client.region":                  region,
	}
}

// azureProperties has the keys of Java, which end in the location's host, and the bare ones of PyIceberg.
func (s Store) azureProperties(folder string, c revealed) map[string]string {
	_, host, _ := strings.Cut(folder, "@")
	host, _, _ = strings.Cut(host, "/")
	account, _, _ := strings.Cut(s.Prefix.Host, ".")
	config := map[string]string{
		"adls.sas-token." + host:               c.token,
		"adls.sas-token-expires-at-ms." + host: c.expires,
		"adls.connection-string." + host:       s.Endpoint,
		"adls.sas-token":                       c.token,
		"adls.account-name":                    account,
	}
	if s.Endpoint != "" {
		config["adls.connection-string"] = "BlobEndpoint=" + s.Endpoint + ";SharedAccessSignature=" + c.token
	}
	return config
}

func (s Store) gcsProperties(c revealed) map[string]string {
	return map[string]string{
		"gcs.oauth2.token":            c.token,
		"gcs.oauth2.token-expires-at": c.expires,
		"gcs.service.host":            s.Endpoint,
	}
}
