//go:build interop

package torture

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
)

var web = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 16, DisableCompression: true}}

// reply is an HTTP response, or with status 0 the error that came instead.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// unless returns an error unless the reply is a success or has that status.
func (r reply) unless(status int) error {
	switch {
	case r.status/100 == 2 || r.status == status:
		return nil
	case r.status == http.StatusNotFound:
		return fmt.Errorf("%w: %s", errNotFound, r.body)
	default:
		return fmt.Errorf("%d %s", r.status, r.body)
	}
}

func (r reply) err() error { return r.unless(http.StatusOK) }

func (r reply) decode(into any) error {
	if err := r.err(); err != nil {
		return err
	}
	return json.Unmarshal(r.body, into)
}

// exchange sends a request once. Headers are names and values in turn.
func exchange(method, url, body string, headers ...string) reply {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return reply{body: []byte(err.Error())}
	}
	req.GetBody = nil // or else net/http would resend a request that has a key
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := web.Do(req)
	if err != nil {
		return reply{body: []byte(err.Error())}
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return reply{body: []byte(err.Error())}
	}
	return reply{resp.StatusCode, resp.Header, text}
}

const clientTokenExpired = "client: token expired"

// session is a login to lakegate. It uses each token until that is rejected, and checks each reply for secrets.
type session struct {
	*record
	url string // of the replica that issues its tokens

	mu    sync.Mutex
	token string
}

func (s *session) exchange(method, url, body string, headers ...string) reply {
	if s == nil {
		return exchange(method, url, body, headers...)
	}
	for {
		token, err := s.tokenOtherThan("")
		if err != nil {
			return reply{status: http.StatusServiceUnavailable, body: []byte(err.Error())}
		}
		r := exchange(method, url, body, append(headers, "Authorization", "Bearer "+token)...)
		s.checkSecrets(url, fmt.Appendf(nil, "%v %s", r.header, r.body))
		if r.status != http.StatusUnauthorized {
			return r
		}
		s.check(honestFailure, strings.Contains(string(r.body), "expired"), "a good token was rejected: %s", r.body)
		if _, err := s.tokenOtherThan(token); err != nil || s.t.Failed() {
			return reply{status: http.StatusServiceUnavailable, body: r.body}
		}
	}
}

func (s *session) tokenOtherThan(rejected string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token != rejected {
		return s.token, nil
	}
	var grant struct {
		Token string `json:"access_token"`
	}
	form := "grant_type=client_credentials&client_id=engine&client_secret=" + planted + "engine"
	if err := exchange(http.MethodPost, s.url+"/v1/oauth/tokens", form, "Content-Type", "application/x-www-form-urlencoded").decode(&grant); err != nil {
		s.checkSecrets("a failed login", []byte(err.Error()))
		return "", err
	}
	s.mustKnow("lakegate's tokens", grant.Token)
	if s.token = grant.Token; rejected != "" {
		s.faults.add(clientTokenExpired, 1)
	}
	return s.token, nil
}

// restClient speaks Iceberg's REST protocol.
type restClient struct {
	name string
	// reads and writes are URLs, up to and including the prefix.
	reads, writes string
	session       *session // nil if the server has no logins
	// other is where a commit with an idempotency key is sent again. It is nil if the server keeps no keys.
	other *restClient
}

// directClient is for a server with no logins, keys or prefix.
func directClient(name, url string) *restClient {
	return &restClient{name: name, reads: url + "/v1", writes: url + "/v1"}
}

const tablesPath = "/namespaces/" + namespace + "/tables"

func (c *restClient) String() string { return c.name }

func (c *restClient) post(path, body string, headers ...string) reply {
	return c.session.exchange(http.MethodPost, c.writes+path, body, headers...)
}

func (c *restClient) create(name, properties string) reply {
	return c.post(tablesPath, fmt.Sprintf(`{"name": %q, "schema": %s, "properties": {%s}}`, name, schema, properties))
}

func (c *restClient) purge(name string) reply {
	return c.session.exchange(http.MethodDelete, c.writes+tablesPath+"/"+name+"?purgeRequested=true", "")
}

func (c *restClient) load(name string) (v version, err error) {
	err = c.session.exchange(http.MethodGet, c.reads+tablesPath+"/"+name, "").decode(&v)
	return v, err
}

func (c *restClient) list() (names []string, _ error) {
	var listing struct {
		Identifiers []struct {
			Name string `json:"name"`
		} `json:"identifiers"`
	}
	err := c.session.exchange(http.MethodGet, c.reads+tablesPath, "").decode(&listing)
	for _, id := range listing.Identifiers {
		names = append(names, id.Name)
	}
	return names, err
}

func (c *restClient) commit(r *rand.Rand, changes ...change) answer {
	path, body := tablesPath+"/"+changes[0].table.name, "{"+changes[0].members()+"}"
	if len(changes) > 1 {
		var parts []string
		for _, ch := range changes {
			parts = append(parts, fmt.Sprintf(`{"identifier": {"namespace": [%q], "name": %q}, %s}`, namespace, ch.table.name, ch.members()))
		}
		path, body = "/transactions/commit", `{"table-changes": [`+strings.Join(parts, ",")+"]}"
	}
	if c.other == nil || r.IntN(4) > 0 {
		return answerOf(c.post(path, body))
	}

	key := uuid.Must(uuid.NewV7()).String()
	first := c.post(path, body, "Idempotency-Key", key)
	if first.status != 0 {
		return answerOf(first)
	}
	a := answerOf(c.other.post(path, body, "Idempotency-Key", key))
	if a.resent = true; a.outcome == unavailable { // That says nothing of the first copy.
		a.outcome = unknown
	}
	return a
}

func answerOf(r reply) answer {
	switch err := r.err(); {
	case err == nil:
		return answer{outcome: acknowledged}
	case r.status == http.StatusServiceUnavailable, r.status == http.StatusTooManyRequests:
		return answer{outcome: unavailable, text: err.Error()}
	case r.status/100 == 4:
		return answer{outcome: refused, text: err.Error()}
	default:
		return answer{outcome: unknown, text: err.Error()}
	}
}
