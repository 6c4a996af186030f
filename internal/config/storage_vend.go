package config

import (
	"time"

	"github.com/lakegate/lakegate/internal/objstore"
)

// Vend lets a store issue credentials for its tables.
type Vend struct {
	TTL            Duration `yaml:"ttl"`
	RoleARN        string   `yaml:"role_arn"`
	STSEndpoint    string   `yaml:"sts_endpoint"`
	ClientEndpoint string   `yaml:"client_endpoint"`
	WholeContainer bool     `yaml:"whole_container"`
}

// longestVend is the longest session that STS grants.
const longestVend = 12 * time.Hour

func (v *Vend) setDefaults() { v.TTL = Duration(time.Hour) }

func (s *Storage) validateVend(r *report, path string) {
	if !given(r, path, &s.Vend) {
		return
	}
	v, scheme := s.Vend, s.Location.Scheme
	atLeast(r, path+".ttl", v.TTL, 5*time.Second)
	if time.Duration(v.TTL) > longestVend {
		r.addf(path+".ttl", "must be at most %s", longestVend)
	}
	checkEndpoint(r, path+".sts_endpoint", v.STSEndpoint, "https", "http")
	checkEndpoint(r, path+".client_endpoint", v.ClientEndpoint, "https", "http")
	onlyFor := func(key string, applies bool, to string) {
		if !applies && r.inFile(path+"."+key) {
			r.addf(path+"."+key, "applies only to a prefix that starts with %s", to)
		}
	}
	onlyFor("role_arn", scheme == objstore.SchemeS3, "s3://")
	onlyFor("sts_endpoint", scheme != objstore.SchemeAzure, "s3:// or gs://")
	onlyFor("whole_container", scheme == objstore.SchemeAzure, "abfss://")
	switch {
	case s.Credentials == AnonymousCredentials:
		r.addf(path, "cannot be set beside credentials: %s, which has nothing to vend", AnonymousCredentials)
	case !s.SASToken.IsZero():
		r.addf(path, "cannot be set beside sas_token, which cannot sign another")
	case scheme == objstore.SchemeS3 && v.RoleARN == "":
		r.addf(path, "needs role_arn")
	}
}
