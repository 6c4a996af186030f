//go:build interop

package freshness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/server/admin"
)

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}

// request returns the status and the body of the reply.
func request(ctx context.Context, method, url, body string) (int, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := web.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return resp.StatusCode, reply, err
}

// restReply has what the tests look at in any reply of the REST door.
type restReply struct {
	Namespaces  [][]string `json:"namespaces"`
	Identifiers []struct {
		Namespace []string `json:"namespace"`
		Name      string   `json:"name"`
	} `json:"identifiers"`
	Properties       map[string]string `json:"properties"`
	MetadataLocation string            `json:"metadata-location"`
	Metadata         metadata          `json:"metadata"`
}

type metadata struct {
	TableUUID string `json:"table-uuid"`
	ViewUUID  string `json:"view-uuid"`
	Schemas   []struct {
		Fields []struct {
			Name string `json:"name"`
		} `json:"fields"`
	} `json:"schemas"`
	Properties map[string]string `json:"properties"`
}

func status(t testing.TB, url string) (s admin.Status) {
	t.Helper()
	code, body, err := request(t.Context(), http.MethodGet, url+"/admin/v1/status", "")
	must(t, err)
	if code != http.StatusOK {
		t.Fatalf("status: %d %s", code, body)
	}
	must(t, json.Unmarshal(body, &s))
	return s
}

func counts(c *admin.CacheStatus) string {
	return fmt.Sprintf("%d hits, %d misses, %d bypassed, %d flushes", c.Hits, c.Misses, c.Bypassed, c.Flushes)
}
