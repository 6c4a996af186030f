package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// statusTokenExpired is what the REST protocol allows in place of a 401.
const statusTokenExpired = 419

func (r *reply) rejectsToken() bool {
	return r.status == http.StatusUnauthorized || r.status == statusTokenExpired
}

// A complaint is an error that the upstream, or a proxy before it, answered with.
type complaint struct {
	status  int
	typed   bool   // the body is the protocol's
	name    string // of its type, which Nessie leaves empty on a conflict
	message string
}

func (c complaint) Error() string {
	return strings.TrimSuffix(strings.TrimSpace(fmt.Sprint(c.status, " ", c.name))+": "+c.message, ": ")
}

// verbatim is a complaint in the upstream's words alone, since clients match them.
type verbatim struct{ complaint }

func (v verbatim) Error() string { return cmp.Or(v.message, v.complaint.Error()) }
func (v verbatim) Unwrap() error { return v.complaint }

// complaintIn returns the zero complaint if err has none.
func complaintIn(err error) complaint {
	c, _ := errors.AsType[complaint](err)
	return c
}

// complaint masks token, since a server may echo a request.
func (r *reply) complaint(token string) complaint {
	var body struct {
		Error struct {
			Type    *string `json:"type"`
			Message string  `json:"message"`
		} `json:"error"`
	}
	if json.Unmarshal(r.body, &body) != nil || body.Error.Type == nil {
		return complaint{status: r.status, message: http.StatusText(r.status)}
	}
	return complaint{r.status, true, credential.Quote(*body.Error.Type, token), credential.Quote(body.Error.Message, token)}
}

// failureOf returns nil unless r is an error.
func (c *client) failureOf(m message, r *reply, token string) error {
	if r.status/100 == 2 || r.status == http.StatusNotModified && m.header.Get("If-None-Match") != "" {
		return nil
	}
	complaint := r.complaint(token)
	switch kind, refused := complaint.refusal(); {
	case refused && kind.Final() && complaint.typed:
		return kind.Errorf("%w", verbatim{complaint})
	case refused:
		return kind.Errorf("catalog %s: the upstream answered %w", c.name, complaint)
	case m.writes:
		return errs.OutcomeUnknown.Errorf("the upstream answered %w", complaint)
	default:
		return errs.Unavailable.Errorf("catalog %s: the upstream answered %w", c.name, complaint)
	}
}

// refusal reports whether c proves that the request was turned down, and of what kind that is.
func (c complaint) refusal() (errs.Kind, bool) {
	if c.name == "CommitStateUnknownException" { // which Polaris sends as a 400, or with the status of its cause
		return 0, false
	}
	// Whoever on the way says one of these has not passed the request on.
	switch c.status {
	case http.StatusForbidden:
		return errs.Forbidden, true
	case http.StatusRequestEntityTooLarge:
		return errs.TooLarge, true
	case http.StatusTooManyRequests:
		return errs.Throttled, true
	}
	if !c.typed {
		return 0, false
	}
	switch c.status {
	case http.StatusBadRequest:
		return c.byName(errs.Invalid, errs.NotEmpty), true
	case http.StatusNotFound:
		return c.absence(), true
	case http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented:
		return errs.Unsupported, true
	case http.StatusConflict:
		return c.byName(errs.Conflict, errs.AlreadyExists, errs.NotEmpty), true
	case http.StatusUnprocessableEntity:
		return errs.Contradictory, true
	default:
		return 0, false
	}
}

// absence tells what a 404 says is missing. An unknown route or warehouse is a failure.
func (c complaint) absence() errs.Kind {
	if c.missingFile() != "" {
		return errs.NotFound
	}
	return c.byName(errs.Unavailable, errs.NoSuchNamespace, errs.NoSuchTable, errs.NoSuchView)
}

// missingFile returns the file that c says has gone, if any. It goes by
// Java's words, since servers give the same type to unknown routes.
func (c complaint) missingFile() string {
	for _, words := range []string{"Failed to open input stream for file: ", "Location does not exist: "} {
		if file, ok := strings.CutPrefix(c.message, words); ok && c.name == "NotFoundException" {
			return file
		}
	}
	return ""
}

// fromStorage reports whether c is a failure of the upstream's storage, which Polaris passes on as a 4xx.
func (c complaint) fromStorage() bool {
	return c.missingFile() != "" || slices.ContainsFunc([]string{"S3Exception", "StorageException", "IOException"}, func(suffix string) bool {
		return strings.HasSuffix(c.name, suffix)
	})
}

var kindsByName = map[string]errs.Kind{
	"NoSuchNamespaceException":    errs.NoSuchNamespace,
	"NoSuchTableException":        errs.NoSuchTable,
	"NoSuchIcebergTableException": errs.NoSuchTable,
	"NoSuchViewException":         errs.NoSuchView,
	"NoSuchIcebergViewException":  errs.NoSuchView,
	"AlreadyExistsException":      errs.AlreadyExists,
	"NamespaceNotEmptyException":  errs.NotEmpty,
}

// byName returns the kind that c's type names, if that is one that its status allows.
func (c complaint) byName(otherwise errs.Kind, allowed ...errs.Kind) errs.Kind {
	if kind := kindsByName[c.name]; slices.Contains(allowed, kind) {
		return kind
	}
	return otherwise
}
