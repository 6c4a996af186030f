package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/names"
)

// Grant lets a caller do something.
type Grant struct {
	To    string     `yaml:"to"`
	Allow auth.Level `yaml:"allow"`
	On    Target     `yaml:"on"`
}

// Target is what a grant is on: a catalog and a local path in it. It is empty, and not nil, for everything.
type Target []string

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Target) UnmarshalText(text []byte) (err error) {
	switch name := string(text); {
	case name == "*":
		*t = Target{}
	case strings.Contains(name, "*") && !strings.ContainsAny(name, "\"`"):
		err = fmt.Errorf(`%q: there are no patterns; "*" stands alone, and a name covers all that is below it`, name)
	default:
		*t, err = names.Parse(name)
	}
	return err
}

// Audit says where writes and denials are recorded.
type Audit struct {
	Path string `yaml:"path"` // empty for nowhere
}

func (c *Config) validateGrants(r *report) {
	if r.inFile("audit") && c.Audit.Path == "" {
		r.addf("audit.path", "is required: a file, such as audit.jsonl")
	}
	if c.Auth == nil {
		return
	}
	for i, g := range c.Auth.Grants {
		path := fmt.Sprintf("auth.grants[%d]", i)
		if name := strings.TrimPrefix(g.To, auth.GroupPrefix); name == "" || name == "*" || name != strings.TrimSpace(name) {
			r.addf(path+".to", "want a caller's name, %sNAME or %s, got %q", auth.GroupPrefix, auth.Anonymous, g.To)
		}
		if g.Allow == 0 {
			r.addf(path+".allow", "is required: read, write or admin")
		}
		c.validateTarget(r, path+".on", g.On)
	}
}

func (c *Config) validateTarget(r *report, path string, on Target) {
	if on == nil {
		r.addf(path, `is required: CATALOG, CATALOG.NAMESPACE, CATALOG.NAMESPACE.TABLE or "*"`)
	}
	if len(on) == 0 {
		return
	}
	switch catalog, known := c.Catalogs[on[0]]; {
	case !known:
		r.addf(path, "no catalog is called %q: a name starts with one of %s", on[0], strings.Join(slices.Sorted(maps.Keys(c.Catalogs)), ", "))
	case catalog.Type == HMS && len(on) > 3:
		r.addf(path, "a name in %s has at most three parts: %[1]s.DATABASE.TABLE", on[0])
	}
}
