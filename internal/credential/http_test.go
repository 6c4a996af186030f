package credential_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
)

// carelessProvider is a library that passes on no context, and quotes the reply in its error.
func carelessProvider(t *testing.T, endpoint http.HandlerFunc) credential.Provider[string] {
	server := httptest.NewServer(endpoint)
	t.Cleanup(server.Close)
	return credential.OverHTTP(server.Client(), func(_ context.Context, client *http.Client) (string, time.Time, error) {
		req, _ := http.NewRequest(http.MethodPost, server.URL, strings.NewReader("refresh_token=sent%2B"+marker))
		req.Header.Set("Authorization", "Basic header"+marker)
		resp, err := client.Do(req)
		if err != nil {
			return "", time.Time{}, err
		}
		defer resp.Body.Close()
		reply, _ := io.ReadAll(resp.Body)
		return "", time.Time{}, fmt.Errorf("cannot decode %s", reply)
	})
}

func TestOverHTTPMasksWhatCrossedTheWire(t *testing.T) {
	_, _, err := carelessProvider(t, func(w http.ResponseWriter, r *http.Request) {
		form, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `%s %s {"access_token": "issued%s`, form, r.Header.Get("Authorization"), marker)
	})(t.Context())
	if want := `cannot decode refresh_token=*** Basic *** {"access_token": "***`; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestOverHTTPEndsWithTheProvidersContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, _, err := carelessProvider(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancel()
		<-r.Context().Done()
	})(ctx)
	if !strings.Contains(fmt.Sprint(err), "canceled") {
		t.Errorf("got %v", err)
	}
}
