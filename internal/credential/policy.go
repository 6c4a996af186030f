package credential

import (
	"cmp"
	"time"
)

// minInterval is the least time between renewals that requests ask for, and
// between a success and the next renewal.
const minInterval = time.Second

// Policy says when a credential is renewed. A zero field takes its value from
// [DefaultPolicy].
type Policy struct {
	// Disabled stops renewal ahead of time. A credential that is missing,
	// expired, rejected or rotated is still obtained.
	Disabled bool
	// Ratio is the share of its lifetime after which a credential is renewed.
	Ratio float64
	// InitialBackoff is the delay after one failure. It doubles up to MaxBackoff.
	InitialBackoff, MaxBackoff time.Duration
	// Timeout bounds one call of the provider.
	Timeout time.Duration
}

// DefaultPolicy returns the policy that applies where none is configured.
func DefaultPolicy() Policy {
	return Policy{Ratio: 0.75, InitialBackoff: 10 * time.Second, MaxBackoff: 5 * time.Minute, Timeout: 30 * time.Second}
}

func (p Policy) withDefaults() Policy {
	d := DefaultPolicy()
	p.Ratio = cmp.Or(p.Ratio, d.Ratio)
	p.InitialBackoff = cmp.Or(p.InitialBackoff, d.InitialBackoff)
	p.MaxBackoff = cmp.Or(p.MaxBackoff, d.MaxBackoff)
	p.Timeout = cmp.Or(p.Timeout, d.Timeout)
	return p
}

// afterSuccess returns the delay before renewing a credential that has just
// been obtained.
func (p Policy) afterSuccess(lifetime time.Duration) time.Duration {
	return max(time.Duration(float64(lifetime)*p.Ratio), minInterval)
}

// afterFailure returns the delay after so many failures in a row. left is the
// time that the current credential still has, or zero if none is running out.
// random lies in [0, 1).
func (p Policy) afterFailure(failures int, left time.Duration, random float64) time.Duration {
	base := min(p.InitialBackoff, p.MaxBackoff)
	floor := min(base/2, minInterval) // thirds of the time left would otherwise end in a busy loop
	for n := 1; n < failures && base < p.MaxBackoff; n++ {
		base += min(base, p.MaxBackoff-base)
	}
	delay := p.MaxBackoff
	if jittered := float64(base) * (0.5 + random); jittered < float64(delay) {
		delay = time.Duration(jittered)
	}
	if left > 0 {
		delay = min(delay, left/3)
	}
	return max(delay, floor)
}

// human formats d as people read it: "1m20s", not "1m19.734021s".
func human(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
