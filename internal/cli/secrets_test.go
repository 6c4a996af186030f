package cli

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/goccy/go-yaml"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/connect"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/server/admin"
)

const plantedConfig = `
data: $DIR/data
log: {level: debug}
audit: {path: $DIR/audit.jsonl}
secret_key: "a key that is long enough to be one: $SECRET"
tracing: {endpoint: "$WORLD", ca_file: $CA, headers: {Authorization: "Bearer trace$SECRET"}}
auth:
  clients: {root: {secret: "root$SECRET"}}
  oidc: {issuer: "$WORLD/tenant/v2.0", audience: gate, ca_file: $CA, console: {client_id: console, client_secret: "console$SECRET"}}
  grants: [{to: root, allow: admin, on: "*"}]
catalogs:
  keys: {type: native, location: "s3://keys/lake"}
  role: {type: native, location: "s3://role/lake"}
  web: {type: native, location: "s3://web/lake"}
  azure_key: {type: native, location: "abfss://key@account/lake"}
  azure_sas: {type: native, location: "abfss://sas@account/lake"}
  azure_app: {type: native, location: "abfss://app@account/lake"}
  google: {type: native, location: "gs://google/lake"}
  fixed: {type: rest, uri: "$WORLD/upstream", ca_file: $CA, location: $DIR/fixed, token: "fixed$SECRET"}
  oauth: {type: rest, uri: "$WORLD/upstream", ca_file: $CA, location: $DIR/oauth, oauth2: {token_url: "$WORLD/tenant/token", client_id: c, client_secret: "oauth$SECRET"}}
  user: {type: rest, uri: "$WORLD/upstream", ca_file: $CA, location: $DIR/user, session: user, token: "own$SECRET"}
storage:
  - {prefix: "s3://keys", $S3, $KEYS, session_token: "session$SECRET", vend: {role_arn: $ROLE, sts_endpoint: "$WORLD/sts"}}
  - {prefix: "s3://role", $S3, $KEYS, role_arn: $ROLE, sts_endpoint: "$WORLD/sts", external_id: "external$SECRET"}
  - {prefix: "s3://web", $S3, role_arn: $ROLE, sts_endpoint: "$WORLD/sts", web_identity_token: "web$SECRET"}
  - {prefix: "abfss://key@account", $AZURE, account_key: "$SECRET"}
  - {prefix: "abfss://sas@account", $AZURE, sas_token: "sv=2025-01-05&sig=$ESCAPED"}
  - {prefix: "abfss://app@account", $AZURE, tenant_id: tenant, client_id: c, client_secret: "app$SECRET", authority_host: "$WORLD"}
  - {prefix: "gs://google", endpoint: "$WORLD", ca_file: $CA, service_account_key: $GOOGLE}
`

// plant writes two configurations. The second has its state in a PostgreSQL that is really the world, and so never opens.
func plant(t *testing.T, w *world, dir string) (file, withPostgres string) {
	text := strings.NewReplacer(
		"$S3", `endpoint: "$WORLD/s3", path_style: true, ca_file: $CA`, "$AZURE", `endpoint: "$WORLD/azure", ca_file: $CA`,
		"$KEYS", `access_key_id: "id`+marker+`", secret_access_key: "key$SECRET"`, "$ROLE", `"arn:aws:iam::123456789012:role/r"`,
	).Replace(plantedConfig)
	text = strings.NewReplacer(
		"$DIR", dir, "$WORLD", w.URL, "$CA", w.CAFile, "$SECRET", planted, "$ESCAPED", url.QueryEscape(planted), "$GOOGLE", strconv.Quote(w.ServiceAccountKey()),
	).Replace(text)
	state := fmt.Sprintf("state: postgres://gate:%s@%s/gate\n", url.QueryEscape(planted), strings.TrimPrefix(w.URL, "https://"))
	return credentialtest.File(t, text), credentialtest.File(t, text+state)
}

func TestEverySecretKeyIsPlanted(t *testing.T) {
	_, file := plant(t, newWorld(t), t.TempDir())
	cfg, err := config.Load(file, config.Flags{})
	if err != nil {
		t.Fatal(err)
	}
	keys := map[string]bool{}
	findSecrets(reflect.ValueOf(cfg), "", keys)
	for key, isPlanted := range keys {
		if !isPlanted {
			t.Errorf("plantedConfig has no secret in %s", key)
		}
	}
	if !keys[".Security.Auth.OIDC.Console.ClientSecret"] || !keys[".Tracing.Headers"] {
		t.Errorf("the schema was not searched to its ends: %v", keys)
	}
}

// findSecrets notes each field of v's type that can hold a secret, and whether any of v's holds a planted one.
func findSecrets(v reflect.Value, path string, into map[string]bool) {
	if secret, ok := reflect.TypeAssert[credential.Secret](v); ok {
		text, _ := secret.Reveal()
		into[path] = into[path] || strings.Contains(text, marker) || strings.Contains(text, keyLine())
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				findSecrets(value, path+"."+field.Name, into)
			}
		}
	case reflect.Pointer:
		if findSecrets(reflect.Zero(v.Type().Elem()), path, into); !v.IsNil() {
			findSecrets(v.Elem(), path, into)
		}
	case reflect.Map, reflect.Slice:
		findSecrets(reflect.Zero(v.Type().Elem()), path, into)
		for _, element := range v.Seq2() {
			findSecrets(element, path, into)
		}
	default:
	}
}

func keyLine() string { return strings.Split(credentialtest.PrivateKey(), "\n")[2] }

// A stakeout runs a server with planted secrets, and keeps all that can be seen of it.
type stakeout struct {
	*testing.T
	dir, file, url, token  string
	log, replies, terminal credentialtest.Transcript
}

func TestNoOutputShowsASecret(t *testing.T) {
	w, s := newWorld(t), &stakeout{T: t, dir: t.TempDir()}
	file, withPostgres := plant(t, w, s.dir)
	s.file = file
	stop := s.serve()
	defer stop()
	s.signIn()

	s.useCatalogs("orders")
	s.wantVended("keys")
	s.wantVended("oauth")
	s.operate("working")
	w.failing.Store(true)
	s.useCatalogs("refunds")
	s.operate("failing")
	stop()
	s.run("serve", "--listen", "127.0.0.1:0", "--config", withPostgres)
	s.run("doctor", "--config", withPostgres)
	s.run("restore", filepath.Join(s.dir, "failing.backup"), "--config", withPostgres)

	wantText(t, w.echoed.String(), "/s3/keys/", "/azure/sas/", "/storage/v1/", "/sts", "/tenant/token", "/upstream/", "/v1/traces", "trace"+planted)
	wantText(t, s.terminal.String(), "checks failed", "open the state database in PostgreSQL")
	stored := func(pattern string) (all string) {
		files, _ := filepath.Glob(filepath.Join(s.dir, pattern))
		for _, file := range files {
			content, _ := os.ReadFile(file) // a folder shows nothing
			all += string(content)
		}
		return all
	}
	for name, seen := range map[string]struct{ text, sign string }{
		"the log":            {s.log.String(), "level=DEBUG"},
		"a reply":            {s.replies.String(), "lakegate_storage_failures_total"},
		"a command's output": {s.terminal.String(), "last failed to renew"},
		"a trace":            {w.traces.String(), "show-table"},
		"the audit log":      {stored("audit.jsonl"), `"outcome":"failed"`},
		"the state":          {stored("data/*"), "s3://keys/lake/sales.db/orders"},
		"a backup":           {stored("*.backup"), "s3://keys/lake/sales.db/orders"},
	} {
		if !strings.Contains(seen.text, seen.sign) {
			t.Errorf("%s lacks %q, so it proves little", name, seen.sign)
		}
		for _, word := range s.forbidden() {
			if at := strings.Index(seen.text, word); at >= 0 {
				t.Errorf("%s shows a secret: %q", name, seen.text[max(at-400, 0):at+len(word)])
			}
		}
	}
}

// forbidden has the marker in base64 too, at each place in a group of three bytes.
func (s *stakeout) forbidden() []string {
	words := []string{marker, keyLine(), s.token[len(s.token)-20:]}
	for skip := range 3 {
		words = append(words, base64.StdEncoding.EncodeToString([]byte(marker[skip:skip+6])))
	}
	return words
}

func (s *stakeout) serve() (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	logs, stderr := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		defer stderr.Close()
		Run(ctx, []string{"serve", "--listen", "127.0.0.1:0", "--config", s.file}, &s.log, io.MultiWriter(&s.log, stderr))
	})
	for lines := bufio.NewScanner(logs); s.url == "" && lines.Scan(); {
		_, s.url, _ = strings.Cut(lines.Text(), `serving Iceberg REST" url=`)
	}
	running.Go(func() { _, _ = io.Copy(io.Discard, logs) })
	if s.url == "" {
		defer cancel()
		s.Fatal(s.log.String())
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *stakeout) signIn() {
	s.run("token", "root", "--server", s.url, "--secret-file", credentialtest.File(s, "wrong"+planted))
	var token strings.Builder
	if Run(s.Context(), []string{"token", "root", "--server", s.url, "--secret-file", credentialtest.File(s, "root"+planted)}, &token, &token) != exitOK {
		s.Fatal(token.String())
	}
	s.token = strings.TrimSpace(token.String())
}

func (s *stakeout) run(args ...string) {
	if Run(s.Context(), args, &s.terminal, &s.terminal) == exitUsage {
		s.Errorf("%q is no command line", args)
	}
}

// send asks for vended keys, and keeps every reply but an engine's success, which may rightly hold them.
func (s *stakeout) send(method, path, body string) []byte {
	req, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.Error(err)
		return nil
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + s.token}, "X-Iceberg-Access-Delegation": {"vended-credentials"}, "Idempotency-Key": {uuid.Must(uuid.NewV7()).String()},
	}
	if strings.HasPrefix(path, "/console/") {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.Error(err)
		return nil
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body)
	if !strings.HasPrefix(path, "/v1/") || resp.StatusCode != http.StatusOK {
		fmt.Fprintf(&s.replies, "%s %s: %d %v %s\n", method, path, resp.StatusCode, resp.Header, reply)
	}
	return reply
}

func (s *stakeout) decode(reply []byte, into any) {
	if err := json.Unmarshal(reply, into); err != nil {
		s.Errorf("%v: %s", err, reply)
	}
}

// inEachCatalog works on all at once, since a renewal that fails takes a while.
func (s *stakeout) inEachCatalog(work func(catalog string)) {
	var catalogs admin.Entries
	s.decode(s.send("GET", "/admin/v1/objects", ""), &catalogs)
	var all sync.WaitGroup
	for _, c := range catalogs.Entries {
		all.Go(func() { work(c.Name) })
	}
	all.Wait()
}

func (s *stakeout) useCatalogs(table string) {
	s.inEachCatalog(func(catalog string) {
		namespaces := "/v1/" + catalog + "/namespaces"
		s.send("POST", namespaces, `{"namespace": ["sales"]}`)
		s.send("POST", namespaces+"/sales/tables", `{"name": "`+table+`", "schema": {"type": "struct", "fields": []}}`)
		s.send("GET", namespaces+"/sales/tables/orders", "")
	})
}

func (s *stakeout) wantVended(catalog string) {
	wantText(s.T, string(s.send("GET", "/v1/"+catalog+"/namespaces/sales/tables/orders", "")), planted)
}

// operate does all that an operator can.
func (s *stakeout) operate(phase string) {
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(s.callEveryAdminRoute)
	all.Go(s.useConsole)
	all.Go(func() { s.run("doctor", "--config", s.file, "--json="+strconv.FormatBool(phase == "working")) })
	commands := []string{"status", "search orders", "show oauth.sales.orders", "check keys", "jobs", "commits"}
	for _, engine := range connect.Engines() {
		commands = append(commands, "connect "+engine, "connect "+engine+" --catalog keys")
	}
	client := []string{"--server", s.url, "--token-file", credentialtest.File(s, s.token)}
	for _, command := range append(commands, "backup "+filepath.Join(s.dir, phase+".backup")) {
		all.Go(func() { s.run(append(strings.Fields(command), client...)...) })
	}
}

// callEveryAdminRoute goes by the OpenAPI file, which another test holds to the routes.
func (s *stakeout) callEveryAdminRoute() {
	var api struct {
		Paths map[string]map[string]struct{ Parameters []map[string]any }
	}
	if err := yaml.Unmarshal(s.send("GET", "/admin/v1/openapi.yaml", ""), &api); err != nil || len(api.Paths) == 0 {
		s.Errorf("the OpenAPI file has no paths: %v", err)
	}
	var job admin.Job
	s.decode(s.send("POST", "/admin/v1/check?name=keys", ""), &job)
	for job.ID != "" && job.Finished.IsZero() && !s.Failed() {
		s.decode(s.send("GET", "/admin/v1/jobs/"+job.ID+"?wait=1s", ""), &job)
	}
	var all sync.WaitGroup
	defer all.Wait()
	for path, methods := range api.Paths {
		path = strings.NewReplacer("{id}", job.ID, "{number}", "1").Replace(path)
		for method, operation := range methods {
			method, parameters := strings.ToUpper(method), fmt.Sprint(operation.Parameters)
			all.Go(func() {
				switch {
				case strings.Contains(parameters, "name:q"):
					s.send(method, path+"?q=orders", "")
				case strings.Contains(parameters, "/Name"), strings.Contains(parameters, "/Scope"):
					for _, catalog := range []string{"keys", "oauth", "user"} {
						all.Go(func() { s.send(method, path+"?name="+catalog+".sales.orders", "") })
					}
				default:
					s.send(method, path, "")
				}
			})
		}
	}
}

func (s *stakeout) useConsole() {
	err := fs.WalkDir(os.DirFS("../server/console/web"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.send("GET", "/console/"+name, "")
		}
		return err
	})
	if err != nil {
		s.Error(err)
	}
	s.send("GET", "/", "")
	s.send("GET", "/console/sign-in", "")
	form := url.Values{"redirect_uri": {s.url + "/"}, "code": {"code"}, "code_verifier": {"verifier"}}.Encode()
	s.send("POST", "/console/sign-in/begin", form)
	s.send("POST", "/console/sign-in/finish", form)
}
