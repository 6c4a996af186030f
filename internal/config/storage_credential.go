package config

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

// An identity is one kind of credential: the keys that it needs, and those that it may have.
type identity struct{ needs, allows []string }

var chainOrNone = identity{needs: []string{"credentials"}}

// identities lists those of each kind of store. An entry has exactly one.
var identities = map[string][]identity{
	objstore.SchemeS3: {
		{needs: []string{"access_key_id", "secret_access_key"}, allows: []string{"session_token"}},
		{needs: []string{"web_identity_token"}},
		chainOrNone,
	},
	objstore.SchemeAzure: {
		{needs: []string{"account_key"}},
		{needs: []string{"sas_token"}},
		{needs: []string{"tenant_id", "client_id", "client_secret"}, allows: []string{"authority_host"}},
		chainOrNone,
	},
	objstore.SchemeGCS: {
		{needs: []string{"service_account_key"}},
		chainOrNone,
	},
}

func (s *Storage) validateCredential(r *report, path string) {
	values := valuesOf(s)
	given := func(key string) bool { return !values[key].IsZero() }

	var chosen string // a key of the first identity that has any
	var choices []string
	for _, id := range identities[s.Location.Scheme] {
		choices = append(choices, strings.Join(id.needs, " and "))
		keys := slices.Concat(id.needs, id.allows)
		first := slices.IndexFunc(keys, given)
		if first < 0 {
			continue
		}
		if chosen != "" {
			r.addf(path+"."+keys[first], "cannot be set beside %s: give one credential", chosen)
			continue
		}
		chosen = keys[first]
		if missing := slices.DeleteFunc(slices.Clone(id.needs), given); len(missing) > 0 {
			r.addf(path+"."+chosen, "needs %s", strings.Join(missing, " and "))
		}
	}
	if chosen == "" {
		r.addf(path, "has no credential: set %s: %s or %s", strings.Join(choices, "; or "), DefaultCredentials, AnonymousCredentials)
	}
	if !slices.Contains([]string{"", DefaultCredentials, AnonymousCredentials}, s.Credentials) {
		r.addf(path+".credentials", "want %s or %s", DefaultCredentials, AnonymousCredentials) // what it got may be a key
	}
	if s.Location.Scheme == objstore.SchemeS3 {
		s.validateRole(r, path, given)
	}
}

// validateRole checks the role that an S3 identity may assume.
func (s *Storage) validateRole(r *report, path string, given func(key string) bool) {
	for _, key := range []string{"web_identity_token", "external_id", "sts_endpoint"} {
		if given(key) && s.RoleARN == "" {
			r.addf(path+"."+key, "needs role_arn")
		}
	}
	if given("external_id") && given("web_identity_token") {
		r.addf(path+".external_id", "cannot be set beside web_identity_token, with which STS takes none")
	}
	if s.RoleARN != "" && s.Credentials == AnonymousCredentials {
		r.addf(path+".role_arn", "cannot be assumed with credentials: %s", AnonymousCredentials)
	}
}
