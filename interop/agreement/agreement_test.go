//go:build interop

// Package agreement gives the same metadata and commits to lakegate and to
// Apache Iceberg's reference server, and fails where the outcomes differ.
//
// An outcome is a refusal, a conflict, or metadata. Java reads the files that
// lakegate writes, so only differences of meaning count.
package agreement

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/interop/rig"
)

func TestAgreement(t *testing.T) {
	dir := t.TempDir()
	gate := rig.Lakegate(t, fmt.Sprintf(`catalogs: {lake: {type: native, allowed_locations: ["file://%s"]}}`, dir))
	p := &pair{dir: dir, ours: connect(t, gate.URL+"/v1/lake"), java: connect(t, rig.Reference(t).URL+"/v1")}
	t.Run("cases", p.playCases)
	t.Run("histories", p.playHistories)
}

type object = map[string]any

// A kind is what is being changed, by its name in a URL.
type kind string

const (
	tables kind = "tables"
	views  kind = "views"
)

const (
	accepted   = "accepted"
	conflict   = "conflict"
	refused    = "refused"
	failed     = "server error"
	unreadable = "unreadable"
)

type reply struct {
	status   int
	File     string          `json:"metadata-location"`
	Metadata json.RawMessage `json:"metadata"`
	Error    struct{ Message string }
}

const callTimeout = 2 * time.Minute

// A server is the URL of a namespace.
type server string

func connect(t *testing.T, root string) server {
	t.Helper()
	if r := server(root).call(t, http.MethodPost, "namespaces", `{"namespace":["agreement"]}`); r.status != http.StatusOK {
		t.Fatalf("%s: create a namespace: %d %s", root, r.status, r.Error.Message)
	}
	return server(root + "/namespaces/agreement")
}

func (s server) call(t *testing.T, method, path, body string) reply {
	t.Helper()
	return s.callWithin(t, callTimeout, method, path, body)
}

// callWithin answers for a server that takes too long, with a 504.
func (s server) callWithin(t *testing.T, patience time.Duration, method, path, body string) reply {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, string(s)+"/"+path, strings.NewReader(body))
	check(t, err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return reply{status: http.StatusGatewayTimeout}
	}
	check(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	check(t, err)
	r := reply{status: resp.StatusCode}
	if json.Unmarshal(text, &r) != nil {
		r.status, r.Error.Message = http.StatusInternalServerError, string(text)
	}
	return r
}

func (s server) commit(t *testing.T, k kind, name, body string) reply {
	t.Helper()
	return s.call(t, http.MethodPost, string(k)+"/"+name, body)
}

func (s server) register(t *testing.T, k kind, name, file string) reply {
	t.Helper()
	path := map[kind]string{tables: "register", views: "register-view"}[k]
	return s.call(t, http.MethodPost, path, encode(object{"name": name, "metadata-location": file}))
}

// A pair is the two servers, and a folder that both may use.
type pair struct {
	ours, java server
	dir        string
	names      int
}

func (p *pair) newName() string {
	p.names++
	return fmt.Sprintf("t%07d", p.names)
}

func (p *pair) location(name string) string { return "file://" + p.dir + "/" + name }

// store writes a metadata file for name, and returns its location.
func (p *pair) store(t *testing.T, name string, metadata []byte) string {
	t.Helper()
	file := filepath.Join(p.dir, name, "metadata", "00001-base.metadata.json")
	check(t, os.MkdirAll(filepath.Dir(file), 0o700))
	check(t, os.WriteFile(file, metadata, 0o600))
	return "file://" + file
}

type outcome struct {
	verdict  string
	message  string
	metadata []byte // as Java writes it
}

func (o outcome) String() string { return fmt.Sprintf("%s %.300s", o.verdict, o.message) }

func (p *pair) outcomeOf(t *testing.T, s server, k kind, r reply) outcome {
	t.Helper()
	switch {
	case r.status == http.StatusConflict:
		return outcome{verdict: conflict, message: r.Error.Message}
	case r.status >= http.StatusInternalServerError && s != p.java: // Java answers some bad input with a 500
		return outcome{verdict: failed, message: r.Error.Message}
	case r.status != http.StatusOK:
		return outcome{verdict: refused, message: r.Error.Message}
	case s == p.java:
		return outcome{verdict: accepted, metadata: r.Metadata}
	}
	read := p.java.register(t, k, p.newName(), r.File)
	if read.status != http.StatusOK {
		return outcome{verdict: unreadable, message: read.Error.Message}
	}
	return outcome{verdict: accepted, metadata: read.Metadata}
}

var (
	millis   = regexp.MustCompile(`\b\d{13}\b`)
	chosenBy = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\bt\d{7}\b`)
)

// difference compares metadata, less what each server chooses for itself:
// UUIDs, names, the spelling of a file URL, and the times since began.
func difference(t *testing.T, ours, java []byte, began time.Time) string {
	t.Helper()
	normal := func(text []byte) object {
		text = bytes.ReplaceAll(text, []byte("file:///"), []byte("file:/"))
		text = millis.ReplaceAllFunc(chosenBy.ReplaceAll(text, []byte("ID")), func(digits []byte) []byte {
			if ms, _ := strconv.ParseInt(string(digits), 10, 64); began.UnixMilli() <= ms && ms <= time.Now().UnixMilli() {
				return []byte("0")
			}
			return digits
		})
		metadata := decode[object](t, text)
		for _, unordered := range []string{"statistics", "partition-statistics", "encryption-keys"} {
			list, _ := metadata[unordered].([]any)
			slices.SortFunc(list, func(a, b any) int { return strings.Compare(encode(a), encode(b)) })
		}
		return metadata
	}
	a, b := normal(java), normal(ours)
	if encode(a) == encode(b) {
		return ""
	}
	return "(-Java +lakegate)\n" + cmp.Diff(a, b)
}

func decode[T any](t *testing.T, text []byte) T {
	t.Helper()
	var v T
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	check(t, dec.Decode(&v))
	return v
}

func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
