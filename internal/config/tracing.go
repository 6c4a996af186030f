package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/credential"
)

// Tracing says where traces go.
type Tracing struct {
	Endpoint string                       `yaml:"endpoint"` // once validated, the whole URL; empty for no tracing
	Headers  map[string]credential.Secret `yaml:"headers"`
	Sample   float64                      `yaml:"sample"`
	CAFile   string                       `yaml:"ca_file"`
}

const tracesPath = "/v1/traces"

var headerName = regexp.MustCompile(`^[\w.-]+$`)

func (t *Tracing) setDefaults() { t.Sample = 1 }

func (t *Tracing) validate(r *report) {
	if !(t.Sample >= 0 && t.Sample <= 1) {
		r.addf("tracing.sample", "want a share from 0 to 1")
	}
	if t.Endpoint == "" {
		return
	}
	checkEndpoint(r, "tracing.endpoint", t.Endpoint, "https", "http")
	t.Endpoint = strings.TrimSuffix(strings.TrimRight(t.Endpoint, "/"), tracesPath) + tracesPath
	// The name is not quoted: it may be a whole header, with its secret.
	if slices.ContainsFunc(slices.Collect(maps.Keys(t.Headers)), func(name string) bool { return !headerName.MatchString(name) }) {
		r.addf("tracing.headers", `want names and values, such as {Authorization: "Bearer ${TOKEN}"}`)
	}
}
