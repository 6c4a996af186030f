package config

import (
	"maps"
	"regexp"
	"slices"
)

var (
	postgresScheme = regexp.MustCompile(`^postgres(ql)?://`)
	// With an @ anywhere else, part of a password would be taken for the host or the database, which errors name.
	unambiguousURL = regexp.MustCompile(`^\w+://([^@/?]*@)?[^@]*$`)
)

// validateState must see the catalogs before their locations get a default. It never quotes the URL.
func (c *Config) validateState(r *report) {
	if c.State == nil {
		c.StateIsBlank = r.inFile("state")
		return
	}
	switch url, err := c.State.Reveal(); {
	case err != nil:
		r.addf("state", "%v", err)
	case !postgresScheme.MatchString(url):
		r.addf("state", "want postgres://USER:PASSWORD@HOST:PORT/DATABASE, or no such key for SQLite under data")
	case !unambiguousURL.MatchString(url):
		r.addf("state", "in a user or a password, write @ as %%40, / as %%2F and ? as %%3F")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Catalogs)) {
		if catalog := c.Catalogs[name]; catalog.Type == Native && catalog.Location == "" {
			r.addf("catalogs."+name+".location", "is required when state is in PostgreSQL, because replicas do not share data: "+
				"set a shared location, such as s3://bucket/%s", name)
		}
	}
}
