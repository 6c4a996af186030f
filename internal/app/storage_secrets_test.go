package app

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/hdfs"
)

// Every secret holds the marker, which no encoding of URLs changes, and
// characters that one does. It is valid base64, as an Azure key must be.
const (
	marker = "MARKERxx"
	secret = marker + "+/x="
)

// kindsOfCredential returns an entry of storage for each, less its endpoint.
func kindsOfCredential(tokens credentialtest.Server) map[string]string {
	const (
		s3    = `prefix: "s3://lake", path_style: true, `
		keys  = `access_key_id: "id` + marker + `", secret_access_key: "key` + secret + `"`
		azure = `prefix: "abfss://lake@account", `
		gcs   = `prefix: "gs://lake", `
	)
	role := fmt.Sprintf(`role_arn: "arn:aws:iam::123456789012:role/r", sts_endpoint: "%s/sts", `, tokens.URL)
	return map[string]string{
		"S3 keys":         s3 + keys + `, session_token: "session` + secret + `"`,
		"S3 role":         s3 + role + keys + `, external_id: "external` + secret + `"`,
		"S3 web identity": s3 + role + `web_identity_token: "web` + secret + `"`,
		"Azure key":       azure + `account_key: "` + secret + `"`,
		"Azure SAS":       azure + `sas_token: "sv=2025-01-05&sig=` + url.QueryEscape(secret) + `"`,
		"Azure principal": azure + fmt.Sprintf(`tenant_id: %s, client_id: c, client_secret: %q, authority_host: %q`, credentialtest.Tenant, secret, tokens.URL),
		"GCS account":     gcs + fmt.Sprintf("service_account_key: %q", tokens.ServiceAccountKey()),

		"malformed Azure key":       azure + `account_key: "!` + secret + `"`,
		"malformed Azure SAS":       azure + `sas_token: "sig=%zz` + secret + `"`,
		"malformed GCS key":         gcs + `service_account_key: '{"type": "` + secret + `"}'`,
		"malformed GCS private key": gcs + `service_account_key: '{"type": "service_account", "token_uri": "` + tokens.URL + `", "private_key": "` + secret + `"}'`,
	}
}

// grant issues tokens that hold the marker too.
func grant(w http.ResponseWriter, r *http.Request) {
	if action := r.FormValue("Action"); action != "" {
		credentialtest.GrantKeys(w, action, "issued"+marker, secret)
		return
	}
	credentialtest.Grant(w, "token"+secret)
}

// grantBadly is grant with an expiry that cannot be read, so that a parser may quote the reply.
func grantBadly(w http.ResponseWriter, r *http.Request) {
	good := httptest.NewRecorder()
	grant(good, r)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, strings.NewReplacer("3600", "[", "2999-", "soon").Replace(good.Body.String()))
}

// quote returns a request on one line, with its secrets first, since a long message is cut.
func quote(r *http.Request) string {
	form := r.Header.Get("Content-Type")
	dump, _ := httputil.DumpRequest(r, strings.Contains(form, "x-www-form-urlencoded"))
	_, _ = io.Copy(io.Discard, r.Body)
	first := fmt.Sprintln(r.Header.Get("X-Amz-Security-Token"), r.URL.Query().Get("sig"), r.URL.RawQuery, r.Header.Get("Authorization"))
	return strings.Join(strings.Fields(first+string(dump)), " ")
}

// echo refuses a request in the dialect of its store, and quotes it wherever it can.
func echo(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text := quote(r)
		for _, name := range []string{"X-Amz-Request-Id", "X-Ms-Request-Id", "X-Guploader-Uploadid"} {
			w.Header().Set(name, text)
		}
		w.Header().Set("X-Ms-Error-Code", code)
		w.WriteHeader(status)
		switch {
		case strings.HasSuffix(r.URL.Path, "/token"):
			_ = json.NewEncoder(w).Encode(map[string]any{"error": "invalid_client", "error_description": text})
		case strings.Contains(r.URL.Path, "/storage/v1/"):
			_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]any{"message": text}})
		default:
			var escaped strings.Builder
			_ = xml.EscapeText(&escaped, []byte(text))
			document := fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", code, &escaped)
			if strings.HasPrefix(r.URL.Path, "/sts") {
				document = "<ErrorResponse>" + document + "</ErrorResponse>"
			}
			fmt.Fprint(w, document)
		}
	}
}

// babble echoes a request in place of an HTTP reply, which net/http then quotes.
func babble(w http.ResponseWriter, r *http.Request) {
	text := quote(r)
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		fmt.Fprint(conn, strings.ReplaceAll(text, " ", "|"), "\r\n\r\n")
		conn.Close()
	}
}

// An outage is one way for every request to fail.
type outage struct {
	store, tokens      http.HandlerFunc
	refused, untrusted bool
	// sign is in the output if the outage was met. Where it is empty, a handler counts.
	sign string
}

var outages = map[string]outage{
	"refused connection":      {tokens: grant, refused: true, sign: "connection refused"},
	"untrusted certificate":   {tokens: grant, untrusted: true, sign: "certificate"},
	"store fails":             {tokens: grant, store: echo(http.StatusInternalServerError, "InternalError")},
	"store rejects us":        {tokens: grant, store: echo(http.StatusUnauthorized, "AuthenticationFailed")},
	"store babbles":           {tokens: grant, store: babble},
	"token service refuses":   {tokens: echo(http.StatusBadRequest, "AccessDenied"), store: echo(http.StatusForbidden, "AccessDenied")},
	"token service babbles":   {tokens: babble, store: babble},
	"token cannot be decoded": {tokens: grantBadly, store: babble},
}

func TestNoFailureShowsASecret(t *testing.T) {
	var all sync.WaitGroup // they wait on renewals, so run more at once than t.Parallel would
	defer all.Wait()
	for outageName, o := range outages {
		for kind := range kindsOfCredential(credentialtest.Server{}) {
			if strings.HasPrefix(kind, "malformed") && outageName != "store fails" {
				continue
			}
			all.Go(func() { t.Run(kind+"/"+outageName, func(t *testing.T) { testSecrets(t, kind, o) }) })
		}
	}
}

func testSecrets(t *testing.T, kind string, o outage) {
	var (
		out  credentialtest.Transcript
		met  atomic.Int32
		sent sync.Map // the signed assertions, which are as good as tokens
	)
	tokens := func(w http.ResponseWriter, r *http.Request) {
		met.Add(1)
		body, _ := io.ReadAll(r.Body)
		if form, _ := url.ParseQuery(string(body)); form.Has("assertion") {
			sent.Store(form.Get("assertion"), true)
		}
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		o.tokens(w, r)
	}
	server := credentialtest.Start(t, tokens, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/sts") {
			tokens(w, r)
			return
		}
		met.Add(1)
		o.store(w, r)
	})
	endpoint, caFile := server.URL, server.CAFile
	if o.refused {
		endpoint = "https://" + closedPort(t)
	}
	if o.untrusted {
		caFile = ""
	}
	cfg, err := config.Parse("gate.yaml", fmt.Appendf(nil, "storage: [{%s, endpoint: %q, ca_file: %q}]", kindsOfCredential(server)[kind], endpoint, caFile), config.Flags{})
	if err != nil {
		t.Fatal(err)
	}
	show(&out, cfg, cfg.Storage[0].Settings())
	failEverything(t, cfg.Storage[0], &out)

	text := out.String()
	if !strings.HasPrefix(kind, "malformed") && (!strings.Contains(text, o.sign) || o.sign == "" && met.Load() == 0) {
		t.Errorf("the outage was not met:\n%s", text)
	}
	forbidden := []string{marker, base64.StdEncoding.EncodeToString([]byte(marker))[:8], strings.Split(credentialtest.PrivateKey(), "\n")[2]}
	for assertion := range sent.Range {
		forbidden = append(forbidden, assertion.(string)[len(assertion.(string))-40:])
	}
	for _, word := range forbidden {
		if at := strings.Index(text, word); at >= 0 {
			t.Errorf("the output shows a secret: %s", text[max(at-300, 0):at+len(word)])
		}
	}
}

// failEverything makes every request that the store has, and writes down all that can be seen of it.
func failEverything(t *testing.T, store config.Storage, out io.Writer) {
	log := slog.New(slog.NewMultiHandler(
		slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelDebug}),
		slog.NewJSONHandler(out, &slog.HandlerOptions{Level: slog.LevelDebug}),
	))
	store.Vend = &config.Vend{RoleARN: "arn:aws:iam::123456789012:role/vend", STSEndpoint: store.Endpoint}
	driver, err := openDriver(store, hdfs.Options{}, log)
	if err != nil {
		t.Fatal(err)
	}
	metrics := prometheus.NewRegistry()
	client, err := objstore.New(objstore.Options{
		Mounts: []objstore.Mount{{Prefix: store.Prefix, Driver: driver}}, Retry: objstore.Retry{Attempts: 1}, Logger: log, Registerer: metrics,
	})
	if err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for op, run := range operations(t.Context(), client, driver, store.Prefix) {
		if slices.Contains(driver.Traits().Lacks, op) || op == objstore.OpVend && !store.AccountKey.IsZero() { // which signs without a request
			continue
		}
		all.Go(func() {
			err := run()
			if err == nil {
				t.Errorf("%s succeeded", op)
			}
			for ; err != nil; err = errors.Unwrap(err) {
				show(out, err)
			}
		})
	}
	all.Wait()
	if err := client.Close(); err != nil {
		t.Error(err)
	}
	show(out, client, driver)
	scraped := httptest.NewRecorder()
	promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}).ServeHTTP(scraped, httptest.NewRequest(http.MethodGet, "/", nil))
	if show(out, scraped.Body.String()); !strings.Contains(scraped.Body.String(), "lakegate_storage_failures_total") {
		t.Error("no failure was counted")
	}
}

// operations calls the driver itself for the steps of an upload, which the client gives up before.
func operations(ctx context.Context, c *objstore.Client, d objstore.Driver, prefix string) map[objstore.Op]func() error {
	a, b, upload := prefix+"/a", prefix+"/b", objstore.Upload{Key: "a", ID: "upload-id"}
	return map[objstore.Op]func() error{
		objstore.OpGet:            func() error { return errorOf(c.Get(ctx, a, 1)) },
		objstore.OpStat:           func() error { return errorOf(c.Stat(ctx, a)) },
		objstore.OpPut:            func() error { return c.Put(ctx, a, []byte("a")) },
		objstore.OpCreate:         func() error { return c.Create(ctx, a, []byte("a")) },
		objstore.OpList:           func() error { return errorOf(c.DeleteAll(ctx, prefix, objstore.DeleteAllOptions{})) },
		objstore.OpDelete:         func() error { return c.Delete(ctx, a) },
		objstore.OpDeleteBatch:    func() error { return c.Delete(ctx, a, b) },
		objstore.OpLifecycle:      func() error { return errorOf(c.Lifecycle(ctx, prefix)) },
		objstore.OpVersioning:     func() error { return errorOf(c.Versioning(ctx, prefix)) },
		objstore.OpListUploads:    func() error { return errorOf(c.AbortStaleUploads(ctx, prefix, upload.Started)) },
		objstore.OpBeginUpload:    func() error { return errorOf(d.BeginUpload(ctx, "a")) },
		objstore.OpUploadPart:     func() error { return errorOf(d.UploadPart(ctx, upload, objstore.Part{Number: 1, Data: []byte("a")})) },
		objstore.OpCompleteUpload: func() error { return d.CompleteUpload(ctx, upload, []string{"tag"}) },
		objstore.OpAbortUpload:    func() error { return d.AbortUpload(ctx, upload) },
		objstore.OpVend:           func() error { return errorOf(c.Vend(ctx, objstore.Scope{Folders: []string{a}})) },
	}
}

func errorOf[T any](_ T, err error) error { return err }

// closedPort returns an address that refuses connections, and that no other
// test can be given: the near end of a connection, on which nothing listens.
func closedPort(t *testing.T) string {
	server := httptest.NewServer(nil)
	t.Cleanup(server.Close)
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

// show prints values in every way that a log might.
func show(out io.Writer, values ...any) {
	for _, v := range values {
		encoded, _ := json.Marshal(v) // what cannot be encoded shows nothing
		fmt.Fprintf(out, "%v\n%+[1]v\n%#[1]v\n%s\n", v, encoded)
	}
}
