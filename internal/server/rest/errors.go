package rest

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/lakegate/lakegate/internal/errs"
)

// failure is how the protocol words one kind of error.
type failure struct {
	status int
	name   string
}

// Java deletes a commit's data files after most 4xx replies, so those are
// given only to kinds that prove that nothing was applied.
var failures = map[errs.Kind]failure{
	errs.Internal:        {http.StatusInternalServerError, "InternalServerError"},
	errs.Invalid:         {http.StatusBadRequest, "BadRequestException"},
	errs.TooLarge:        {http.StatusRequestEntityTooLarge, "BadRequestException"},
	errs.Contradictory:   {http.StatusUnprocessableEntity, "UnprocessableEntityException"},
	errs.Forbidden:       {http.StatusForbidden, "ForbiddenException"},
	errs.Unsupported:     {http.StatusNotAcceptable, "UnsupportedOperationException"},
	errs.NoSuchCatalog:   {http.StatusNotFound, "NoSuchWarehouseException"},
	errs.NoSuchNamespace: {http.StatusNotFound, "NoSuchNamespaceException"},
	errs.NoSuchTable:     {http.StatusNotFound, "NoSuchTableException"},
	errs.NoSuchView:      {http.StatusNotFound, "NoSuchViewException"},
	errs.NotFound:        {http.StatusNotFound, "NotFoundException"},
	errs.AlreadyExists:   {http.StatusConflict, "AlreadyExistsException"},
	errs.NotEmpty:        {http.StatusConflict, "NamespaceNotEmptyException"},
	errs.Conflict:        {http.StatusConflict, "CommitFailedException"},
	errs.Corrupt:         {http.StatusInternalServerError, "InternalServerError"},
	errs.Throttled:       {http.StatusServiceUnavailable, "SlowDownException"},
	errs.Unavailable:     {http.StatusServiceUnavailable, "ServiceUnavailableException"},
	errs.OutcomeUnknown:  {http.StatusInternalServerError, "CommitStateUnknownException"},
}

var methodNotAllowed = failure{http.StatusMethodNotAllowed, "UnsupportedOperationException"}

// illegalArgument is an Invalid error that Java's client must raise as IllegalArgumentException, as its other
// catalogs do. A commit's errors never are, since Java cleans up its files only after a BadRequestException.
type illegalArgument struct{ error }

func (e illegalArgument) Unwrap() error { return e.error }

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	kind := errs.KindOf(err)
	f, known := failures[kind]
	if !known {
		f = failures[errs.Internal]
	}
	if _, ok := errors.AsType[illegalArgument](err); ok {
		f.name = "IllegalArgumentException"
	}
	level := slog.LevelDebug
	hungUp := errors.Is(err, context.Canceled) && kind != errs.OutcomeUnknown
	if f.status >= http.StatusInternalServerError && !hungUp {
		level = slog.LevelError
	}
	s.Log.Log(r.Context(), level, "request failed", "method", r.Method, "path", r.URL.EscapedPath(), "status", f.status, "error", err)
	writeError(w, f, err.Error())
}

func writeError(w http.ResponseWriter, f failure, message string) {
	type model struct {
		Message string `json:"message"`
		Type    string `json:"type"`
		Code    int    `json:"code"`
	}
	writeJSON(w, f.status, map[string]model{"error": {Message: message, Type: f.name, Code: f.status}})
}
