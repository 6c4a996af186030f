// Package names defines the identifiers of namespaces, tables and views, and the
// rule that maps a source's names to local ones.
package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/errs"
)

// Limits on every name that lakegate accepts.
const (
	MaxBytes  = 255 // of one name or namespace level
	MaxLevels = 16  // of a namespace
)

// Separator joins the levels of a namespace in URLs and keys. No valid name
// contains it, so a level may hold a dot.
const Separator = "\x1f"

// Namespace is a path of levels. The empty one is the root of a catalog.
type Namespace []string

// SplitNamespace is the inverse of [Namespace.Key].
func SplitNamespace(key string) Namespace {
	if key == "" {
		return nil
	}
	return strings.Split(key, Separator)
}

// Key returns a string that no other valid namespace shares.
func (ns Namespace) Key() string { return strings.Join(ns, Separator) }

// String returns the dotted form that Iceberg's messages use.
func (ns Namespace) String() string { return strings.Join(ns, ".") }

// Parent returns the namespace that holds ns, which must not be the root.
func (ns Namespace) Parent() Namespace { return slices.Clip(ns[:len(ns)-1]) }

// Child returns the namespace called level inside ns.
func (ns Namespace) Child(level string) Namespace { return append(slices.Clip(ns), level) }

// Validate reports why ns cannot name a namespace, calling it field.
func (ns Namespace) Validate(field string) error {
	switch {
	case len(ns) == 0:
		return errs.Invalid.Errorf("%s: must have at least one level", field)
	case len(ns) > MaxLevels:
		return errs.Invalid.Errorf("%s: has %d levels, and the limit is %d", field, len(ns), MaxLevels)
	}
	for i, level := range ns {
		if fault := faultOf(level); fault != "" {
			return errs.Invalid.Errorf("%s[%d]: %s", field, i, fault)
		}
	}
	return nil
}

// ID identifies a table or a view within a catalog.
type ID struct {
	Namespace Namespace `json:"namespace"`
	Name      string    `json:"name"`
}

// Key returns a string that no other valid ID shares.
func (id ID) Key() string { return id.Namespace.Key() + Separator + id.Name }

// String returns the dotted form that Iceberg's messages use.
func (id ID) String() string { return id.Namespace.String() + "." + id.Name }

// Validate reports why id cannot name a table or view, calling it field.
func (id ID) Validate(field string) error {
	if err := id.Namespace.Validate(field + ".namespace"); err != nil {
		return err
	}
	return Validate(field+".name", id.Name)
}

// Validate reports why name cannot name anything, calling it field.
func Validate(field, name string) error {
	if fault := faultOf(name); fault != "" {
		return errs.Invalid.Errorf("%s: %s", field, fault)
	}
	return nil
}

func faultOf(name string) string {
	switch {
	case name == "":
		return "must not be empty"
	case len(name) > MaxBytes:
		return fmt.Sprintf("is %d bytes long, and the limit is %d", len(name), MaxBytes)
	case !utf8.ValidString(name):
		return fmt.Sprintf("%q is not valid UTF-8", name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Sprintf("%q contains a control character", name)
	case name == "." || name == ".." || name == "/":
		// Clients and proxies normalise these away, so a later request would reach another object.
		return fmt.Sprintf("%q cannot be a segment of a URL", name)
	}
	return ""
}
