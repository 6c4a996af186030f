package jsondec

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
)

// Missing returns the error for a required member that is absent.
func Missing(name string) error { return At(name, errors.New("is required")) }

// At blames err on the member name of the value being decoded. The result is
// errs.Invalid unless err has a kind.
func At(name string, err error) error { return within("."+name, err) }

// A fieldError is a failure at a path such as ".updates[2].snapshot".
type fieldError struct {
	path  string
	cause error
}

func within(path string, err error) error {
	if inner, ok := err.(*fieldError); ok { //nolint:errorlint // a wrapped one has its path in the text already
		return &fieldError{path + inner.path, inner.cause}
	}
	return &fieldError{path, err}
}

func (e *fieldError) Error() string {
	if e.path == "" {
		return e.cause.Error()
	}
	return strings.TrimPrefix(e.path, ".") + ": " + e.cause.Error()
}

func (e *fieldError) Unwrap() error { return e.cause }

func (e *fieldError) ErrorKind() errs.Kind {
	if c, ok := errors.AsType[errs.Classified](e.cause); ok {
		return c.ErrorKind()
	}
	return errs.Invalid
}

// explain rewords an error of package json.
func explain(err error) error {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(e)
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return within("", err)
	}
	cause := e.Err
	switch {
	case e.JSONKind == '0' && len(e.JSONValue) > 0:
		cause = fmt.Errorf("want %s, got %.40s", describeType(e.GoType), []byte(e.JSONValue))
	case cause == nil:
		cause = mismatch(describeType(e.GoType), e.JSONKind)
	}
	return within(pathOf(e.JSONPointer), cause)
}

func explainSyntax(e *jsontext.SyntacticError) error {
	path := pathOf(e.JSONPointer)
	switch {
	case errors.Is(e.Err, jsontext.ErrDuplicateName):
		return within(path, errors.New("is given twice"))
	case errors.Is(e.Err, io.ErrUnexpectedEOF):
		return within(path, errors.New("the JSON ends too soon"))
	}
	return within(path, fmt.Errorf("malformed JSON at byte %d: %w", e.ByteOffset, e.Err))
}

func pathOf(p jsontext.Pointer) string {
	var path strings.Builder
	for token := range p.Tokens() {
		if token != "" && strings.Trim(token, "0123456789") == "" {
			fmt.Fprintf(&path, "[%.64s]", token)
		} else {
			fmt.Fprintf(&path, ".%.64s", token)
		}
	}
	return path.String()
}

var kindNames = map[jsontext.Kind]string{
	'n': "null", 't': "a boolean", 'f': "a boolean", '"': "a string", '0': "a number", '{': "an object", '[': "an array",
}

func mismatch(want string, got jsontext.Kind) error {
	return fmt.Errorf("want %s, got %s", want, kindNames[got])
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describeType(t.Elem())
	case reflect.Bool:
		return "a boolean"
	case reflect.String:
		return "a string"
	case reflect.Int, reflect.Int16, reflect.Int32, reflect.Int64:
		return fmt.Sprintf("a %d-bit integer", t.Bits())
	case reflect.Uint, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return fmt.Sprintf("a %d-bit unsigned integer", t.Bits())
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice, reflect.Array:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "another value"
	}
}
