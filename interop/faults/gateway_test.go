//go:build interop

package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

// gateway is a lakegate process that serves the catalog "lake".
type gateway struct{ *rig.Server }

type request struct{ method, path, body, key string }

// answer is a reply, or with status 0 the error that came instead.
type answer struct {
	status         int
	body           string
	sent, received time.Time
}

func (a answer) ok() bool       { return a.status/100 == 2 }
func (a answer) rejected() bool { return a.status/100 == 4 }
func (a answer) unavailable() bool {
	return a.status == http.StatusServiceUnavailable
}

func (a answer) unknown() bool {
	return a.status == http.StatusInternalServerError && strings.Contains(a.body, "CommitStateUnknownException")
}

func (a answer) String() string {
	if a.ok() {
		return fmt.Sprint(a.status)
	}
	return fmt.Sprint(a.status, " ", a.body)
}

// client uses each connection once, since net/http would resend a keyed request that fails on a used one.
var client = &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}

// send is safe in any goroutine.
func (g gateway) send(r request) answer {
	sent := time.Now()
	status, body, err := g.exchange(r)
	if err != nil {
		status, body = 0, err.Error()
	}
	return answer{status, strings.TrimSpace(body), sent, time.Now()}
}

func (g gateway) exchange(r request) (status int, body string, err error) {
	req, err := http.NewRequest(cmp.Or(r.method, http.MethodGet), g.URL+r.path, strings.NewReader(r.body))
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		req.Header.Set("Idempotency-Key", r.key)
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	// The id is left out, so that a retry's answer can be compared with the first.
	return resp.StatusCode, strings.Replace(string(text), `,"request_id":"`+resp.Header.Get("X-Request-Id")+`"`, "", 1), err
}

// The states of a ledger's entry.
const (
	open      = "open"
	applied   = "applied"
	refused   = "refused"
	abandoned = "abandoned"
)

type entry struct {
	ID, State, Evidence string
	Names, Files        []string
}

type ledger []entry

// ledger returns the entries about the trial's namespace.
func (tr *trial) ledger(g gateway) ledger {
	tr.Helper()
	var listing struct{ Commits ledger }
	tr.decode(tr.must(g, request{path: "/admin/v1/commits"}).body, &listing)
	return slices.DeleteFunc(listing.Commits, func(e entry) bool { return !strings.Contains(strings.Join(e.Names, " "), tr.ns) })
}

// settled returns the ledger once nothing in it is open.
func (tr *trial) settled(g gateway) (l ledger) {
	tr.Helper()
	if !await(func() bool { l = tr.ledger(g); return l.count(open) == 0 }) {
		tr.Fatalf("a doubt stays open: %+v", l)
	}
	return l
}

func (l ledger) count(state string) (n int) {
	for _, e := range l {
		if e.State == state {
			n++
		}
	}
	return n
}

// namedBy returns the entry whose id an answer gives, or the zero entry.
func (l ledger) namedBy(a answer) entry {
	for _, e := range l {
		if strings.Contains(a.body, e.ID) {
			return e
		}
	}
	return entry{}
}

func (tr *trial) decode(text string, into any) {
	tr.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		tr.Errorf("%v in %s", err, text)
	}
}
