package hms

import (
	"context"
	"errors"
	"slices"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
)

// forward sends a client's own call, in the client's name, under the lock and the condition that a commit has.
func (s *session) forward(ctx context.Context, w commit.Write, f *forwarded) commit.Outcome {
	swap, call := w.Swaps[0], f.Call
	send := func() error {
		call.Held = s.lock
		reply, err := s.client.Relay(ctx, call)
		if err == nil {
			err = s.client.Thrown(call.Method, reply)
			f.thrown = err
		}
		return err
	}
	if f.Creates {
		return s.write(ctx, send, s.judgeCreate(f.Name, swap, swap.UUID))
	}

	var others []hive.TableName
	if w.Action == commit.Rename {
		others = append(others, f.target())
	}
	current, err := s.begin(ctx, isLockFree(swap.Prev.Kind, f.before), swap.Prev, f.Name, others...)
	if err != nil {
		return refuse(err)
	}
	unlocked := s.lock == nil && !slices.Contains(s.clientHolds, f.Name)
	switch key, _ := f.Condition(); {
	case unlocked && key != "" && key != paramLocation:
		return refuse(errs.Forbidden.Errorf("%s takes no locks, so the one condition of an alter must be on %s, not on %q", f.Name, paramLocation, key))
	case key == "" && !isUnconditioned(w) && (unlocked || !s.omitExpectedPointer):
		call = f.Expecting(paramLocation, swap.Prev.Location)
	}

	switch w.Action {
	case commit.Rename:
		return s.write(ctx, send, keepingReason(s.judgeRename(f.Name, f.target(), swap.Prev)))
	case commit.Amend:
		// Whatever became of it, the pointer is safe once the server has answered.
		outcome := s.write(ctx, send, func(_ context.Context, failure error) (commit.Outcome, error) { return refuse(failure), nil })
		if doubt, ok := outcome.(commit.InDoubt); ok && f.thrown != nil && errors.Is(doubt.Cause, f.thrown) {
			return refuse(f.thrown)
		}
		return outcome
	default:
		return s.write(ctx, send, s.judgeReplace(f.Name, swap, current))
	}
}

// keepingReason gives a refusal the server's own reason, so that a taken target is not tried again and again.
func keepingReason(judge verdict) verdict {
	return func(ctx context.Context, failure error) (commit.Outcome, error) {
		outcome, err := judge(ctx, failure)
		if reasonOf(outcome) != nil {
			return refuse(failure), err
		}
		return outcome, err
	}
}

// isUnconditioned reports whether w is an alter that cannot carry the expected
// pointer: there is none yet, or the client has a condition of its own.
func isUnconditioned(w commit.Write) bool {
	f, ok := w.Verbatim.(*forwarded)
	if !ok {
		return false
	}
	key, _ := f.Condition()
	return w.Swaps[0].Prev.Location == "" || key != "" && key != paramLocation
}
