package telemetry

import (
	"context"
	"errors"
	"net/http"

	"github.com/lakegate/lakegate/internal/errs"
)

// Outcome is how a request ended.
type Outcome uint8

// The outcomes. From Throttled on, the trouble is not the client's.
const (
	OK Outcome = iota
	NotFound
	Conflict
	Denied
	Invalid
	Cancelled
	Throttled
	Unavailable
	InDoubt
	Failed
)

var outcomes = [...]struct{ label, ofCommit string }{
	OK:          {"ok", "applied"},
	NotFound:    {"not_found", "refused"},
	Conflict:    {"conflict", "conflict"},
	Denied:      {"denied", "refused"},
	Invalid:     {"invalid", "refused"},
	Cancelled:   {"cancelled", "refused"},
	Throttled:   {"throttled", "refused"},
	Unavailable: {"unavailable", "refused"},
	InDoubt:     {"in_doubt", "in_doubt"},
	Failed:      {"error", "refused"},
}

// OutcomeOf returns the outcome of a request that ended with err, which may be nil.
func OutcomeOf(err error) Outcome {
	if err == nil {
		return OK
	}
	kind := errs.KindOf(err)
	if kind != errs.OutcomeUnknown && errors.Is(err, context.Canceled) {
		return Cancelled
	}
	switch kind {
	case errs.NoSuchCatalog, errs.NoSuchNamespace, errs.NoSuchTable, errs.NoSuchView, errs.NotFound:
		return NotFound
	case errs.AlreadyExists, errs.NotEmpty, errs.Conflict:
		return Conflict
	case errs.Unauthenticated, errs.Forbidden:
		return Denied
	case errs.Invalid, errs.TooLarge, errs.Contradictory, errs.Unsupported:
		return Invalid
	case errs.Throttled:
		return Throttled
	case errs.Unavailable:
		return Unavailable
	case errs.OutcomeUnknown:
		return InDoubt
	default:
		return Failed
	}
}

// OutcomeOfStatus returns the outcome that an HTTP status stands for.
func OutcomeOfStatus(status int) Outcome {
	switch {
	case status < http.StatusBadRequest:
		return OK
	case status == http.StatusNotFound:
		return NotFound
	case status == http.StatusConflict:
		return Conflict
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Denied
	case status == http.StatusTooManyRequests:
		return Throttled
	case status < http.StatusInternalServerError:
		return Invalid
	case status == http.StatusServiceUnavailable:
		return Unavailable
	default:
		return Failed
	}
}
