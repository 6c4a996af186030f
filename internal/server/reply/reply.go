// Package reply writes the JSON answers and errors that all HTTP doors share.
package reply

import (
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
)

// JSON sends v.
func JSON(w http.ResponseWriter, status int, v any) { Encoded(w, status, Encode(v)) }

// Encode returns the JSON of v, which must be of a type that always encodes.
func Encode(v any) []byte {
	body, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return body
}

// Encoded sends JSON that is already encoded, in parts.
func Encoded(w http.ResponseWriter, status int, parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(size))
	w.WriteHeader(status)
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return // the client has gone
		}
	}
}

// BearerToken returns the token in a request's Authorization header, if there is one.
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// SameOrigin keeps a web page from writing to a server on its visitor's loopback.
func SameOrigin(next http.Handler, log *slog.Logger) http.Handler {
	var protection http.CrossOriginProtection
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := protection.Check(r); err != nil {
			Error(w, r, log, errs.Forbidden.Errorf("%w", err))
			return
		}
		next.ServeHTTP(w, r)
	})
}
