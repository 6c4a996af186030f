package doctor

import (
	"fmt"
	"time"
)

// maxSkew is well inside what Kerberos allows, which is five minutes, and well beyond a clock that counts in seconds.
const maxSkew = time.Minute

// A reading is what another machine's clock said, at some moment between two readings of ours.
type reading struct{ before, theirs, after time.Time }

// clock reports only the skew that no delay can explain.
func (v *visit) clock(r reading) {
	switch ahead, behind := r.theirs.Sub(r.after), r.before.Sub(r.theirs); {
	case r.theirs.IsZero():
	case ahead > maxSkew:
		v.fault("clock", ClockSkew, fmt.Sprintf("its clock is %s ahead of this machine's", ahead.Round(time.Second)))
	case behind > maxSkew:
		v.fault("clock", ClockSkew, fmt.Sprintf("its clock is %s behind this machine's", behind.Round(time.Second)))
	default:
		v.ok("clock", "within a minute of this machine's")
	}
}
