package commit

import "github.com/lakegate/lakegate/internal/errs"

// Outcome is how a write to a [Store] ended: [Applied], [Refused] or [InDoubt].
// It is not an error, so that no caller can take a doubt for a failure.
//
//sumtype:decl
type Outcome interface{ isOutcome() }

// Applied proves that the write took effect and is durable.
type Applied struct{}

// Refused proves that the write took no effect and never will: it was not
// sent, or the source turned down the only attempt.
type Refused struct{ Reason error }

// InDoubt proves nothing. The write may have been applied or may still be on
// its way, so every file that it names must be kept.
type InDoubt struct{ Cause error }

func (Applied) isOutcome() {}
func (Refused) isOutcome() {}
func (InDoubt) isOutcome() {}

// ErrMoved is the reason for refusing a write that lost a race: a name does
// not hold the pointer that the writer read. The writer may read and try again.
var ErrMoved = errs.Conflict.Errorf("another writer got there first")
