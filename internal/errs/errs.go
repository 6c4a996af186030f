// Package errs classifies failures. An error gets its Kind once, where the
// cause is known, and each front door maps kinds to its protocol's replies.
package errs

import (
	"errors"
	"fmt"
	"slices"
)

// Kind is what a caller can conclude from a failure.
type Kind uint8

// The kinds. Only the NoSuch kinds and NotFound say that something is absent.
const (
	Internal        Kind = iota // unclassified: a fault of ours
	Invalid                     // the input is wrong, and sending it again cannot help
	TooLarge                    // the input is past a limit
	Contradictory               // the input is well formed, but asks for opposite things
	Forbidden                   // the caller, or lakegate, may not do this
	Unsupported                 // this catalog or store cannot do this
	NoSuchCatalog               // no catalog has that name
	NoSuchNamespace             // no namespace has that name
	NoSuchTable                 // no Iceberg table has that name
	NoSuchView                  // no Iceberg view has that name
	NotFound                    // a file, or anything else, is absent
	AlreadyExists               // the name or key is taken
	NotEmpty                    // the namespace still holds something
	Conflict                    // the object changed; the caller may reload and retry
	Corrupt                     // what is stored cannot be understood
	Throttled                   // a server asked for fewer requests
	Unavailable                 // a server is down, slow or failing
	OutcomeUnknown              // a write may or may not have been applied
	Unauthenticated             // the caller's own credential is missing, wrong or expired
)

var kindNames = [...]string{
	Internal:        "internal",
	Invalid:         "invalid",
	TooLarge:        "too_large",
	Contradictory:   "contradictory",
	Forbidden:       "forbidden",
	Unsupported:     "unsupported",
	NoSuchCatalog:   "no_such_catalog",
	NoSuchNamespace: "no_such_namespace",
	NoSuchTable:     "no_such_table",
	NoSuchView:      "no_such_view",
	NotFound:        "not_found",
	AlreadyExists:   "already_exists",
	NotEmpty:        "not_empty",
	Conflict:        "conflict",
	Corrupt:         "corrupt",
	Throttled:       "throttled",
	Unavailable:     "unavailable",
	OutcomeUnknown:  "outcome_unknown",
	Unauthenticated: "unauthenticated",
}

// String returns a stable label, fit for logs and metrics.
func (k Kind) String() string { return kindNames[k] }

// Final reports whether a failure of kind k is the request's own, rather than the moment's.
func (k Kind) Final() bool {
	return !slices.Contains([]Kind{Internal, Corrupt, Throttled, Unavailable, OutcomeUnknown, Unauthenticated}, k)
}

// MarshalText stores a kind by its label.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a label. One that only a later release knows is Internal.
func (k *Kind) UnmarshalText(text []byte) error {
	*k = Kind(max(0, slices.Index(kindNames[:], string(text))))
	return nil
}

// Errorf returns an error of kind k, formatted as by [fmt.Errorf].
func (k Kind) Errorf(format string, args ...any) error {
	return &classified{kind: k, cause: fmt.Errorf(format, args...)}
}

// Classified is an error that knows its kind.
type Classified interface {
	error
	ErrorKind() Kind
}

// KindOf returns the outermost kind in err's chain, or Internal if there is
// none. Inner kinds do not count: a missing file that made a catalog
// unavailable must not read as "does not exist".
func KindOf(err error) Kind {
	if c, ok := errors.AsType[Classified](err); ok {
		return c.ErrorKind()
	}
	return Internal
}

// Is reports whether err is a failure of kind k.
func Is(err error, k Kind) bool { return err != nil && KindOf(err) == k }

type classified struct {
	kind  Kind
	cause error
}

func (e *classified) Error() string   { return e.cause.Error() }
func (e *classified) Unwrap() error   { return e.cause }
func (e *classified) ErrorKind() Kind { return e.kind }
