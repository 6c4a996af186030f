package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
)

func TestStorageMistakesNameTheKeyAndItsLine(t *testing.T) {
	const (
		s3    = "prefix: s3://b/; "
		azure = "prefix: abfss://c@a.dfs.core.windows.net/; "
		gcs   = "prefix: gs://b/; "
		open  = "credentials: anonymous"
	)
	// Each key has a line of its own, from line 2.
	for _, c := range [][2]string{
		{s3 + "access_key_id: k", "3: storage[0].access_key_id: needs secret_access_key"},
		{s3 + "region: r; secret_access_key: k", "4: storage[0].secret_access_key: needs access_key_id"},
		{s3 + "session_token: k", "3: storage[0].session_token: needs access_key_id and secret_access_key"},
		{s3 + "access_key_id: k; secret_access_key: ''", "3: storage[0].access_key_id: needs secret_access_key"},
		{s3 + "access_key_id: k; secret_access_key: k; " + open, "5: storage[0].credentials: cannot be set beside access_key_id"},
		{s3 + "role_arn: r", "2: storage[0]: has no credential: set access_key_id and secret_access_key; or web_identity_token; or credentials: default or anonymous"},
		{s3 + "web_identity_token: k", "3: storage[0].web_identity_token: needs role_arn"},
		{s3 + "credentials: default; external_id: k", "4: storage[0].external_id: needs role_arn"},
		{s3 + "web_identity_token: k; role_arn: r; external_id: k", "5: storage[0].external_id: cannot be set beside web_identity_token"},
		{s3 + open + "; role_arn: r", "4: storage[0].role_arn: cannot be assumed"},
		{s3 + "credentials: chain", "3: storage[0].credentials: want default or anonymous"},
		{s3 + open + "; sas_token: k", "4: storage[0].sas_token: applies only to a prefix that starts with abfss://"},
		{s3 + open + "; endpoint: localhost:9000", "4: storage[0].endpoint: want an https or http URL"},
		{azure + "client_id: c; client_secret: k", "3: storage[0].client_id: needs tenant_id"},
		{azure + "account_key: k; sas_token: k", "4: storage[0].sas_token: cannot be set beside account_key"},
		{azure + "tenant_id: t; client_id: c; client_secret: k; authority_host: http://h", "6: storage[0].authority_host: want an https URL"},
		{azure + "endpoint: http://h", "2: storage[0]: has no credential: set account_key; or sas_token"},
		{gcs + open + "; path_style: false", "4: storage[0].path_style: applies only to a prefix that starts with s3://"},
		{gcs + open + "; renewal: {ratio: 1}", "4: storage[0].renewal.ratio: must lie between 0 and 1"},
		{gcs + open + "; renewal: {initial_backoff: 0s}", "4: storage[0].renewal.initial_backoff: must be at least 100ms"},
		{gcs + open + "; renewal: {max_backoff: 1s}", "4: storage[0].renewal.max_backoff: must be at least initial_backoff"},
		{gcs + open + "; limits: {recycler: {reads_per_second: -1}}", "4: storage[0].limits.recycler.reads_per_second: must not be negative"},
		{s3 + "credentials: default; vend: {ttl: 1h}", "4: storage[0].vend: needs role_arn"},
		{s3 + "credentials: default; vend:", "4: storage[0].vend: needs role_arn"},
		{s3 + open + "; vend: {role_arn: r}", "4: storage[0].vend: cannot be set beside credentials: anonymous"},
		{azure + "sas_token: k; vend: {}", "4: storage[0].vend: cannot be set beside sas_token"},
		{azure + "account_key: k; vend: {role_arn: r}", "4: storage[0].vend.role_arn: applies only to a prefix that starts with s3://"},
		{gcs + "credentials: default; vend: {whole_container: true}", "4: storage[0].vend.whole_container: applies only to a prefix that starts with abfss://"},
		{gcs + "credentials: default; vend: {ttl: 1s}", "4: storage[0].vend.ttl: must be at least 5s"},
		{gcs + "credentials: default; vend: {ttl: 13h}", "4: storage[0].vend.ttl: must be at most 12h"},
		{gcs + "credentials: default; vend: {sts_endpoint: host}", "4: storage[0].vend.sts_endpoint: want an https or http URL"},
		{"prefix: file:///srv; " + open, "3: storage[0].credentials: applies only to a prefix that starts with s3://, abfss:// or gs://"},
		{open, "2: storage[0].prefix: want s3://BUCKET/"},
		{"prefix: ftp://h/", "2: storage[0].prefix: want s3://BUCKET/"},
		{"prefix: s3://b/a/../c", "2: storage[0].prefix: want s3://BUCKET/"},
		{"prefix: s3://host:9000/b", "2: storage[0].prefix: must hold no user, port or query"},
		{"prefix: s3://b/a; " + open + "\n  - prefix: s3a://b/a/; " + open, "4: storage[1].prefix: names the same place as storage[0]"},
	} {
		_, err := Parse("gate.yaml", []byte("storage:\n  - "+strings.ReplaceAll(c[0], "; ", "\n    ")), Flags{})
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "gate.yaml:"+c[1]) || strings.Contains(got, "\n") {
			t.Errorf("%s\n got %s\nwant gate.yaml:%s", c[0], got, c[1])
		}
	}
}

func TestRenewalBesideACredentialInheritsTheRest(t *testing.T) {
	c := mustParse(t, `
storage:
  - {prefix: "gs://a", credentials: default}
  - {prefix: "gs://b", credentials: default, renewal: {enabled: true, max_backoff: 1m}}
renewal: {enabled: false, ratio: 0.5}
`, Flags{})
	want := credential.DefaultPolicy()
	want.Disabled, want.Ratio = true, 0.5
	if got := c.Storage[0].Renewal.Policy(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	want.Disabled, want.MaxBackoff = false, time.Minute
	if got := c.Storage[1].Renewal.Policy(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSettingsOfTheLongestPrefix(t *testing.T) {
	c := mustParse(t, `
storage:
  - {prefix: "s3://b", credentials: anonymous}
  - {prefix: "s3://b/lake", access_key_id: id, secret_access_key: key, limits: {recycler: {bytes_per_second: 1KiB}}, renewal: {enabled: false}, vend: {role_arn: r}}
`, Flags{})
	if s, _ := c.StorageFor("s3://b/lake2/a"); s.Prefix != "s3://b" {
		t.Errorf("a sibling folder is served by %q", s.Prefix)
	}
	s, _ := c.StorageFor("s3a://b/lake/a")
	if diff := cmp.Diff(map[string]string{
		"prefix": "s3://b/lake", "access_key_id": "***", "secret_access_key": "***", "limits.recycler.bytes_per_second": "1024",
		"vend.role_arn": "r", "vend.ttl": "1h0m0s",
		"renewal.enabled": "false", "renewal.ratio": "0.75", "renewal.initial_backoff": "10s", "renewal.max_backoff": "5m0s", "renewal.timeout": "30s",
	}, s.Settings()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMistakesQuoteNoSecret(t *testing.T) {
	for _, entry := range []string{
		`{prefix: "s3://b", secret_access_key=MARKER}`,
		`{prefix: "s3://id:MARKER@b/", credentials: default}`,
		`{prefix: "s3://id:MAR/MARKER@b/", credentials: default}`,
		`{prefix: "abfss://c@a.dfs.core.windows.net/?sig=MARKER", credentials: default}`,
		`{prefix: "https://a.blob.core.windows.net/c?sig=MARKER", credentials: default}`,
		`{prefix: "s3://b", credentials: default, endpoint: "https://id:MARKER@host"}`,
		`{prefix: "s3://b", credentials: default, endpoint: "https://host?sig=MARKER"}`,
		`{prefix: "s3://b", credentials: MARKER}`,
		`{prefix: "s3://b", secret_access_key: MARKER}`,
		`{prefix: "s3://b", secret_acess_key: MARKER}`,
		`{prefix: "s3://b", secret_access_key:MARKER}`,
		`{prefix: "s3://b", secret_access_key: "${MARKER"}`,
		`{prefix: "s3://b", secret_access_key: "MARKER}`,
		`{prefix: "s3://b", secret_access_key: *MARKER}`,
		`{prefix: "s3://b", secret_access_key: @MARKER}`,
		`{prefix: "s3://b", secret_access_key: !MARKER }`,
		`{prefix: "s3://b", secret_access_key: [MARKER]}`,
		`{prefix: "s3://b", secret_access_key: MARKER, secret_access_key: MARKER}`,
		"prefix: s3://b\n    secret_access_key: >MARKER",
		"prefix: s3://b\n    secret_access_key: |MARKER",
		"prefix: s3://b\n    secret_access_key: \"a\\MARKER\"",
		"prefix: s3://b\n    secret_access_key:MARKER\n    region: r",
		`{prefix: "gs://b", service_account_key: {"private_key": "MARKER"}}`,
	} {
		if _, err := Parse("gate.yaml", []byte("storage:\n  - "+entry), Flags{}); err == nil || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("%s: %v", entry, err)
		}
	}
}

func TestEveryExampleInTheStorageManualsLoads(t *testing.T) {
	storage, storageErr := os.ReadFile("../../docs/storage.md")
	vending, vendingErr := os.ReadFile("../../docs/vending.md")
	if err := errors.Join(storageErr, vendingErr); err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(storage)+string(vending), -1)
	if len(examples) < 6 {
		t.Errorf("found %d examples, want one for each store at least", len(examples))
	}
	reference, secret := regexp.MustCompile(`\$\{[^}]*}`), "${file:"+credentialtest.File(t, "secret")+"}"
	for _, example := range examples {
		if _, err := Parse("example", []byte(reference.ReplaceAllLiteralString(example[1], secret)), Flags{}); err != nil {
			t.Errorf("%v in\n%s", err, example[1])
		}
	}
}
