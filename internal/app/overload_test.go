package app

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
)

// send opens a connection, and writes text to it.
func (r *running) send(text string) net.Conn {
	r.Helper()
	conn, err := new(net.Dialer).DialContext(r.Context(), "tcp", r.address)
	r.ok(err)
	r.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, text)
	r.ok(err)
	return conn
}

func (r *running) answerOn(conn net.Conn) answer {
	r.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	r.ok(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	r.ok(err)
	return answer{resp.StatusCode, resp.Header, string(body)}
}

func rawGet(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n" }

func rawPost(path, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

func TestAStuckSourceUsesUpOnlyItsOwnRequests(t *testing.T) {
	source := newSlowSource(t, http.MethodPost)
	r := startRunning(t, source.with("", "limits: {requests: 1}"))
	held := r.beginCommit(setting("k", "v"))
	<-source.held

	r.wantOverloaded("limits.requests", r.do("GET "+upTable, ""))
	// As Java does, this client writes all of its body before it reads.
	r.wantOverloaded("limits.requests", r.answerOn(r.send(rawPost(upTable, setting("k", strings.Repeat("x", 8<<20))))))
	r.addTable("lake")
	r.want(http.StatusOK, r.do("GET /readyz", ""))
	r.wantMetric(`lakegate_overload_refusals_total{limit="requests"} 2`)

	source.letGo()
	r.want(http.StatusOK, <-held)
	r.await("its place to be free", func() bool { return r.do("GET "+upTable, "").status == http.StatusOK })
	if n := source.commits.Load(); n != 1 {
		t.Errorf("%d commits were sent", n)
	}
}

func TestAFloodOfLargeCommitsTakesBoundedMemory(t *testing.T) {
	source := newSlowSource(t, http.MethodPost)
	r := startRunning(t, source.with("", "limits: {request_memory: 1MiB}"))
	large := setting("k", strings.Repeat("x", 400<<10))
	held := r.beginCommit(large)
	<-source.held

	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, setting("k", strings.Repeat("x", 32<<20)))
	r.ok(w.Close())
	const flood = 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range flood {
		r.wantOverloaded("limits.request_memory", r.do("POST "+upTable, packed.String(), "Content-Encoding", "gzip"))
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > flood*4<<20 {
		t.Errorf("%d bodies of 32 MiB cost %d bytes", flood, after.TotalAlloc-before.TotalAlloc)
	}
	r.addTable("lake")
	r.want(http.StatusOK, r.do("POST /v1/lake/namespaces/db/tables/t", setting("k", strings.Repeat("x", 200<<10))))

	source.letGo()
	r.want(http.StatusOK, <-held)
	r.want(http.StatusOK, r.answerOn(r.send(rawPost(upTable, setting("k", "v")))))
	r.await("the memory to be given back", func() bool { return r.do("POST "+upTable, large).status == http.StatusOK })
	if n := source.commits.Load(); n != 3 {
		t.Errorf("%d commits were sent", n)
	}
}

func TestSigningInUsesUpOnlyItsOwnRequests(t *testing.T) {
	const form, formType = "grant_type=client_credentials&client_id=etl&client_secret=x", "application/x-www-form-urlencoded"
	r := startRunning(t, oneClient+"limits: {requests: 1}")
	head := strings.Replace(rawPost("/v1/oauth/tokens", form), "\r\n\r\n"+form, "\r\nContent-Type: "+formType+"\r\nExpect: 100-continue\r\n\r\n", 1)
	slow := r.send(head)
	r.want(http.StatusContinue, r.answerOn(slow))

	r.wantOverloaded("limits.requests", r.do("POST /v1/oauth/tokens", form, "Content-Type", formType))
	r.wantOverloaded("limits.requests", r.do("POST /console/sign-in/begin", ""))
	r.want(http.StatusOK, r.do("GET /readyz", ""))
	_, err := io.WriteString(slow, form)
	r.ok(err)
	r.want(http.StatusOK, r.answerOn(slow))
	r.await("its place to be free", func() bool {
		return r.do("POST /v1/oauth/tokens", form, "Content-Type", formType).status == http.StatusOK
	})
}

func TestAConnectionOverTheLimitMayOnlyProbe(t *testing.T) {
	r := startRunning(t, "limits: {connections: 1}")
	first := r.send(rawGet("/v1/config"))
	r.want(http.StatusOK, r.answerOn(first))
	r.wantOverloaded("limits.connections", r.answerOn(r.send(rawGet("/v1/config"))))
	r.want(http.StatusOK, r.answerOn(r.send(rawGet("/readyz"))))
	_, err := io.WriteString(first, rawGet("/v1/config"))
	r.ok(err)
	r.want(http.StatusOK, r.answerOn(first))
}

func TestTheDefaultsHoldAThousandRequestsAtOnce(t *testing.T) {
	r := startRunning(t, "")
	conns := make([]net.Conn, 1000)
	for i := range conns { // each is asked for its body once it has been admitted
		conns[i] = r.send("POST /v1/lake/namespaces HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n")
		r.want(http.StatusContinue, r.answerOn(conns[i]))
	}
	r.addTable("lake")
}

func TestStoppingAnswersTheCommitInFlight(t *testing.T) {
	source := newSlowSource(t, http.MethodPost)
	r := startRunning(t, source.with("", ""))
	idle := r.send(rawGet("/readyz"))
	r.want(http.StatusOK, r.answerOn(idle))
	held := r.beginCommit(setting("k", "v"))
	<-source.held

	r.stop()
	if _, err := idle.Read(make([]byte, 1)); err == nil {
		t.Error("an idle connection got more than its end")
	}
	probe := httptest.NewRecorder()
	if r.current.Load().ServeHTTP(probe, httptest.NewRequest(http.MethodGet, "/readyz", nil)); probe.Code != http.StatusServiceUnavailable {
		t.Errorf("/readyz got %d", probe.Code)
	}
	source.letGo()
	r.want(http.StatusOK, <-held)
	r.ok(r.wait())
}

func TestADrainThatIsCutShortLeavesTheLeaseToRunOut(t *testing.T) {
	source := newSlowSource(t, http.MethodPost)
	r := startRunning(t, source.with("", "limits: {drain_timeout: 1ms}"))
	held := r.beginCommit(setting("k", "v"))
	<-source.held

	r.stop()
	if err := r.wait(); err == nil || !strings.Contains(err.Error(), "limits.drain_timeout") {
		t.Errorf("got %v", err)
	}
	r.ok(r.Close())
	if ended, err := r.ledger.Ended(t.Context()); err != nil || len(ended) > 0 {
		t.Errorf("ended leases: %v, %v", ended, err)
	}

	source.letGo()
	<-held
	r.cutShort, r.wait = false, func() error { return nil } // so that the test's process can go on
}
