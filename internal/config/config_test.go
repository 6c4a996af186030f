package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"golang.org/x/text/encoding/unicode"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore"
)

func mustParse(t *testing.T, text string, flags Flags) *Config {
	t.Helper()
	c, err := Parse("gate.yaml", []byte(text), flags)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestWithNoFileThereIsOneNativeCatalogUnderData(t *testing.T) {
	c := mustParse(t, "", Flags{Data: "/srv/gate"})
	lake := c.Catalogs["lake"]
	if len(c.Catalogs) != 1 || c.DefaultCatalog != "lake" || lake.Type != Native || lake.Location != "file:///srv/gate/warehouse/lake" {
		t.Errorf("got default %q among %+v", c.DefaultCatalog, c.Catalogs)
	}
	if c.Listen != "127.0.0.1:8181" || c.Cache.MaxSize != 512<<20 || c.Limits.RequestSize != 64<<20 ||
		c.Limits.MetadataSize != 512<<20 || c.Limits.ThriftMessageSize != 256<<20 || c.Limits.RequestMemory != 512<<20 {
		t.Errorf("the defaults are %+v", c)
	}
}

func TestFlagsDescribeAMetastore(t *testing.T) {
	t.Chdir(t.TempDir())
	cwd, _ := os.Getwd()
	c := mustParse(t, "listen: 127.0.0.1:1", Flags{Listen: "127.0.0.1:2", HMS: []string{"thrift://a:1"}, Location: "tables"})
	want := map[string]Catalog{"hive": {
		Type: HMS, Location: "file://" + cwd + "/tables",
		Connection: Connection{URI: []string{"thrift://a:1"}, MaxConnections: 32, Timeout: Duration(time.Minute)},
		Metastore:  Metastore{Transport: "plain", SendExpectedPointer: true, LockTimeout: Duration(3 * time.Minute)},
	}}
	if diff := cmp.Diff(want, c.Catalogs, cmpopts.IgnoreTypes(Upstream{})); diff != "" || c.Listen != "127.0.0.1:2" {
		t.Errorf("listen is %s, and the catalogs (-want +got):\n%s", c.Listen, diff)
	}
}

const sample = `# two catalogs
default_catalog: lake
catalogs:
  lake:
    type: native
    location: /srv/café
  hive:
    type: hms
    uri: [thrift://a:1, thrift://b:2]
    location: file:/srv/hive
    user: 0123
    timeout: 90s
cache: {max_size: 0}
log: {level: debug}
`

func TestEverySpellingOfAFileMeansTheSame(t *testing.T) {
	want := mustParse(t, sample, Flags{})
	hive := want.Catalogs["hive"]
	if hive.User != "0123" || hive.Timeout != Duration(90*time.Second) || len(hive.URI) != 2 ||
		want.Cache.MaxSize != 0 || want.Log != (Log{slog.LevelDebug, "text"}) {
		t.Fatalf("the sample was read as %+v", want)
	}

	secretFile := filepath.Join(t.TempDir(), "user")
	if err := os.WriteFile(secretFile, []byte("0123\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SECONDS_TO_WAIT", "90")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(sample, "\n", "\r\n"),
		"byte order mark":   "\ufeff" + sample,
		"UTF-16":            utf16,
		"document markers":  "---\n" + sample + "...\n",
		"URIs with commas":  strings.Replace(sample, "[thrift://a:1, thrift://b:2]", "thrift://a:1,thrift://b:2", 1),
		"no scheme":         strings.ReplaceAll(sample, "thrift://", ""),
		"final slash":       strings.Replace(sample, "a:1", "a:1/", 1),
		"CR":                strings.ReplaceAll(sample, "\n", "\r"),
		"tabs, unambiguous": strings.NewReplacer("timeout: 90s", "timeout:\t90s\t# slow\n\t").Replace(sample),
		"Latin-1 comment":   "# caf\xe9\n" + sample,
		"variable":          strings.Replace(sample, "90s", "${SECONDS_TO_WAIT}s", 1),
		"file":              strings.Replace(sample, "0123", `"${file:`+secretFile+`}"`, 1),
		"block scalar":      strings.Replace(sample, "0123", ">-\n      0123", 1),
		"empty section":     sample + "limits:\n",
		"merge":             strings.Replace(sample, "    timeout: 90s", "    <<: &slow {timeout: 90s, user: other}", 1),
	} {
		if diff := cmp.Diff(want, mustParse(t, text, Flags{}), cmpopts.EquateComparable(credential.Secret{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestMistakesNameTheirLineAndKey(t *testing.T) {
	const hms = "catalogs:\n  h:\n    type: hms\n    location: /x\n    uri: thrift://a:1\n    "
	for _, tc := range []struct {
		text  string
		flags Flags
		want  string
	}{
		{text: "\nlisen: a", want: "gate.yaml:2: lisen: unknown key; the nearest is listen"},
		{text: hms + "max-connections: 3", want: ":6: catalogs.h.max-connections: unknown key; the nearest is max_connections"},
		{text: "log: {level=hunter2}", want: ":1: log.level...: unknown key"},
		{text: "lisen: a\ndta: b", want: "listen\ngate.yaml:2: dta"},
		{text: hms + "timeout: 60", want: `:6: catalogs.h.timeout: want a duration, such as 30s, 5m or 7d, got "60"`},
		{text: hms + "timeout: 0s", want: ":6: catalogs.h.timeout: must be more than 0"},
		{text: hms + "conditional_alter: yes", want: "want true or false"},
		{text: hms + "max_connections: many", want: "want a whole number"},
		{text: hms + "transport: http", want: `want plain or framed, got "http"`},
		{text: hms + "conditional_alter: true\n    send_expected_pointer: false", want: ":7: catalogs.h.send_expected_pointer: cannot be false"},
		{text: "catalogs:\n  h: {type: hms, location: /x}", want: ":2: catalogs.h.uri: is required"},
		{text: "catalogs:\n  h: {type: hms, uri: 'http://a:1'}", want: `want thrift://HOST:PORT, got "http://a:1"`},
		{text: "catalogs:\n  h: {type: hms, uri: 9083}", want: `want thrift://HOST:PORT, got "9083"`},
		{text: "catalogs:\n  h: {type: hms, uri: '::1'}", want: `want thrift://HOST:PORT, got "::1"`},
		{text: "catalogs:\n  h: {type: hms, uri: 'me:hunter2@a'}", want: "want thrift://HOST:PORT, with no user"},
		{text: "catalogs:\n  h: {type: hms, uri: 'thrift://a:1/db'}", want: ":2: catalogs.h.uri: want thrift://HOST:PORT"},
		{text: "catalogs:\n  n: {type: native, uri: 'thrift://a:1'}", want: "catalogs.n.uri: applies only to a catalog of type hms"},
		{text: "catalogs:\n  n:", want: ":2: catalogs.n.type: is required: native or hms"},
		{text: "catalogs:\n  a/b: {type: native}", want: "may hold only letters"},
		{text: "catalogs: [a]", want: ":1: catalogs: want keys and values"},
		{text: "catalogs: {n: {type: native, location: ~/x}}", want: "~ is not expanded"},
		{text: hms + "\ndata: ~/x", want: ":7: data: ~ is not expanded"},
		{text: "default_catalog: x", want: `default_catalog: want lake, got "x"`},
		{text: "cache: {max_size: 5M}", want: "cache.max_size: want a size"},
		{text: "limits: {request_size: 0}", want: "limits.request_size: must be more than 0"},
		{text: "listen: 8181", want: "listen: want HOST:PORT"},
		{text: "listen: [a]", want: "listen: want a single value"},
		{text: "log: {level: loud}", want: "log.level"},
		{text: "data: ${LAKEGATE_UNSET}", want: ":1: data: the environment variable LAKEGATE_UNSET is not set"},
		{text: "data: a\ndata: b", want: `:2: not valid YAML: the key "data" is on line 1 too`},
		{text: "log:\n\tlevel: info", want: ":2: not valid YAML: this line is indented with a tab"},
		{text: "log:\n  \tlevel: info", want: ":2: this line is indented with a tab"},
		{text: "log:\n\u00a0\u00a0level: info", want: ":2: this line has a no-break space"},
		{text: "data:\u00a0a", want: ":1: the top level: this line has a no-break space"},
		{text: "data:\u00a0a\nlog: {}", want: ":1: not valid YAML: this line has a no-break space"},
		{text: "```yaml\ndata: a\n```", want: ":1: not valid YAML: this line is Markdown's"},
		{text: "data: a\n  listen: b", want: ":1: not valid YAML: this line or the next is indented wrongly"},
		{text: "\ndata:a", want: ":2: the top level: want keys and values, with a space after each colon"},
		{text: "data: “a”", want: ":1: data: the value is in curly quotes"},
		{text: "\ndata: caf\xe9", want: ":2: this is not UTF-8"},
		{text: "d\x00a\x00", want: ":1: this is not UTF-8"},
		{text: "data: a\n---\ndata: b", want: ":3: a second YAML document"},
		{text: "log: &l {<<: *l}", want: "earlier anchor"},
		{text: "just words", want: "want keys and values"},
		{flags: Flags{HMS: []string{"thrift://a:1"}}, want: "--location: is required"},
		{flags: Flags{HMS: []string{"a:b"}, Location: "/x"}, want: "--hms: want thrift://HOST:PORT"},
		{text: hms, flags: Flags{Location: "/x"}, want: "describe every catalog in the file"},
	} {
		if _, err := Parse("gate.yaml", []byte(tc.text), tc.flags); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%q with %+v:\n got %v\nwant %s", tc.text, tc.flags, err, tc.want)
		}
	}
}

func TestAMetastoreNeedsOnlyItsHost(t *testing.T) {
	for given, want := range map[string]string{
		"hms": "thrift://hms:9083", "thrift://hms/": "thrift://hms:9083", "hms:1": "thrift://hms:1", "[::1]": "thrift://[::1]:9083",
	} {
		if got := mustParse(t, "", Flags{HMS: []string{given}, Location: "/x"}).Catalogs["hive"].URI[0]; got != want {
			t.Errorf("%s was read as %s, want %s", given, got, want)
		}
	}
}

func TestALocationMayBeAPathOrEndInASlash(t *testing.T) {
	for given, want := range map[string]string{
		"/srv/lake": "file:///srv/lake/db", "/srv/lake/": "file:///srv/lake/db", "s3://bucket/": "s3://bucket/db", "file:///": "file:///db",
	} {
		if got := objstore.Join(mustParse(t, "", Flags{Location: given}).Catalogs["lake"].Location, "db"); got != want {
			t.Errorf("under %s a namespace goes to %s, want %s", given, got, want)
		}
	}
}

func TestAnEndpointMayEndInASlash(t *testing.T) {
	c := mustParse(t, "storage: {prefix: s3://b, endpoint: 'http://127.0.0.1:1/', credentials: anonymous}", Flags{})
	if got := c.Storage[0].Endpoint; got != "http://127.0.0.1:1" {
		t.Errorf("the endpoint was read as %s", got)
	}
}

func TestAFileThatIsBeingSavedIsNotReloaded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gate.yaml")
	for text, refused := range map[string]bool{"": true, "{}": false} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path, Flags{}); err != nil {
			t.Errorf("a start on %q: %v", text, err)
		}
		if _, err := Reload(path, Flags{}); (err != nil) != refused {
			t.Errorf("a reload of %q: %v", text, err)
		}
	}
	if _, err := Reload("", Flags{}); err != nil {
		t.Errorf("a reload with no file: %v", err)
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]Size{"0": 0, "12": 12, "2 KiB": 2048, "1.5GB": 1_500_000_000, "64mib": 64 << 20} {
		var got Size
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("size %q is %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-1", "1.000", "1,000", "MiB", "99999999TiB"} {
		if err := new(Size).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("size %q was accepted", text)
		}
	}
	for text, want := range map[string]time.Duration{"7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "250ms": 250 * time.Millisecond} {
		var got Duration
		if err := got.UnmarshalText([]byte(text)); err != nil || got != Duration(want) {
			t.Errorf("duration %q is %d, %v; want %v", text, got, err, want)
		}
	}
}
