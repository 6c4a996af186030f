package reply

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/telemetry"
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
	errs.Unauthenticated: {http.StatusUnauthorized, "NotAuthorizedException"},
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

// As returns err, to be sent under another of the protocol's type names than its kind's.
func As(name string, err error) error { return renamed{err, name} }

type renamed struct {
	error
	name string
}

func (e renamed) Unwrap() error { return e.error }

// Error logs err, and sends it as the Iceberg REST protocol words it.
func Error(w http.ResponseWriter, r *http.Request, log *slog.Logger, err error) {
	kind := errs.KindOf(err)
	f, known := failures[kind]
	if !known {
		f = failures[errs.Internal]
	}
	if e, ok := errors.AsType[renamed](err); ok {
		f.name = e.name
	}
	if kind == errs.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if kind == errs.Throttled {
		w.Header().Set("Retry-After", "1")
	}
	telemetry.Fails(w, err)
	level := slog.LevelDebug
	hungUp := errors.Is(err, context.Canceled) && kind != errs.OutcomeUnknown
	if f.status >= http.StatusInternalServerError && !hungUp {
		level = slog.LevelError
	}
	log.Log(r.Context(), level, "request failed", "method", r.Method, "path", r.URL.EscapedPath(), "status", f.status, "error", err)
	writeError(w, r, f, err.Error())
}

// MethodNotAllowed refuses a request whose path takes only the allowed methods.
func MethodNotAllowed(w http.ResponseWriter, r *http.Request, allowed []string) {
	list := strings.Join(allowed, ", ")
	w.Header().Set("Allow", list)
	writeError(w, r, failure{http.StatusMethodNotAllowed, failures[errs.Unsupported].name},
		fmt.Sprintf("%s takes %s, not %s", r.URL.EscapedPath(), list, r.Method))
}

// ErrorBody is the body of every error.
type ErrorBody struct {
	Error struct {
		Message   string `json:"message"`
		Type      string `json:"type"`
		Code      int    `json:"code"`
		RequestID string `json:"request_id,omitempty"`
	} `json:"error"`
}

// writeError leaves the text of a 4xx as it is, since clients match on it. Engines
// show only the message, so that of a 5xx, which an operator must look up, cites the request.
func writeError(w http.ResponseWriter, r *http.Request, f failure, message string) {
	if f.status >= http.StatusInternalServerError {
		message = telemetry.Cite(r.Context(), message)
	}
	var body ErrorBody
	body.Error.Message, body.Error.Type, body.Error.Code = message, f.name, f.status
	body.Error.RequestID = telemetry.RequestID(r.Context())
	JSON(w, f.status, body)
}
