package admin

import (
	_ "embed"
	"net/http"
)

//go:embed openapi.yaml
var description []byte

func serveDescription(*http.Request, []string) (any, error) {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(description) // the client has gone
	}), nil
}
