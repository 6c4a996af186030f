package config

import (
	"time"

	"github.com/lakegate/lakegate/internal/credential"
)

// Renewal says when an expiring credential is replaced. It stands at the top,
// and beside a credential, where each key that is left out is the top's.
type Renewal struct {
	Enabled        bool     `yaml:"enabled"`
	Ratio          float64  `yaml:"ratio"`
	InitialBackoff Duration `yaml:"initial_backoff"`
	MaxBackoff     Duration `yaml:"max_backoff"`
	Timeout        Duration `yaml:"timeout"`
}

func (n *Renewal) setDefaults() {
	p := credential.DefaultPolicy()
	*n = Renewal{
		Enabled: !p.Disabled, Ratio: p.Ratio, Timeout: Duration(p.Timeout),
		InitialBackoff: Duration(p.InitialBackoff), MaxBackoff: Duration(p.MaxBackoff),
	}
}

// Policy returns n as the renewal manager takes it.
func (n Renewal) Policy() credential.Policy {
	return credential.Policy{
		Disabled: !n.Enabled, Ratio: n.Ratio, Timeout: time.Duration(n.Timeout),
		InitialBackoff: time.Duration(n.InitialBackoff), MaxBackoff: time.Duration(n.MaxBackoff),
	}
}

// inherit completes and checks the renewal at path, which stands beside a credential.
func (n *Renewal) inherit(r *report, path string, top Renewal) {
	inherited := valuesOf(&top)
	for key, value := range valuesOf(n) {
		if !r.inFile(path + "." + key) {
			value.Set(inherited[key])
		}
	}
	if *n != top {
		n.validate(r, path)
	}
}

// minBackoff keeps a failing provider from being called in a busy loop.
const minBackoff = 100 * time.Millisecond

func (n Renewal) validate(r *report, path string) {
	if n.Ratio <= 0 || n.Ratio >= 1 {
		r.addf(path+".ratio", "must lie between 0 and 1, got %v", n.Ratio)
	}
	if n.InitialBackoff < Duration(minBackoff) {
		r.addf(path+".initial_backoff", "must be at least %s", minBackoff)
	}
	if n.MaxBackoff < n.InitialBackoff {
		r.addf(path+".max_backoff", "must be at least initial_backoff, which is %s", time.Duration(n.InitialBackoff))
	}
	positive(r, path+".timeout", n.Timeout)
}
