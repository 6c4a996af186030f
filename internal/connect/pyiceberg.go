package connect

import (
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

var pyIceberg = engine{
	comment: "#",
	usage: "For .pyiceberg.yaml, in the home or the working directory. load_catalog then needs only a name. " +
		"A loaded table shows the commits of others after its refresh().",
	trust:  "name its file in REQUESTS_CA_BUNDLE",
	lowers: true,
	rest:   pyIcebergREST,
	thrift: pyIcebergHive,
	write: func(w *strings.Builder, blocks []Block) {
		w.WriteString("\ncatalog:\n")
		for _, b := range blocks {
			fmt.Fprintf(w, "  %q:\n", b.Name) // YAML reads each of Go's escapes
			for _, p := range b.Properties {
				fmt.Fprintf(w, "    %s: %q\n", p.Key, p.Value)
			}
		}
	},
}

// pyIcebergREST need not ask for vended keys, nor for a new token after a 401: PyIceberg always does.
func pyIcebergREST(s *Settings, t target) error {
	p := Properties{{"type", "rest"}, {"uri", t.url}, {"warehouse", t.Name}}
	if login, ok := t.oauth(); ok {
		p.set("oauth2-server-uri", login.url)
		p.set("credential", credential)
		p.set("scope", login.scope)
	}
	s.add(t, append(p, pyIcebergS3(t)...))
	return nil
}

func pyIcebergHive(s *Settings, t target) error {
	if t.Door.TLS {
		return errs.Invalid.Errorf("--thrift: PyIceberg's Hive client has no TLS, which the listener of %s demands: leave out --thrift", t.Name)
	}
	p := Properties{{"type", "hive"}, {"uri", t.url}}
	if service, _, _ := strings.Cut(t.Door.Principal, "/"); service != "" {
		p.set("hive.kerberos-authentication", "true")
		p.set("hive.kerberos-service-name", service)
	}
	s.add(t, append(p, pyIcebergS3(t)...))
	return nil
}

func pyIcebergS3(t target) (p Properties) {
	store, _ := t.ownS3()
	p.set("s3.endpoint", store.endpoint)
	p.set("s3.force-virtual-addressing", trueIf(store.endpoint != "" && store.pathStyle == ""))
	p.set("s3.region", store.region)
	p.set("s3.access-key-id", store.keyID)
	p.set("s3.secret-access-key", store.secret)
	return p
}
