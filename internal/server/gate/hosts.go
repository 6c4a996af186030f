package gate

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/errs"
)

// OnlyAs refuses a browser that calls the server by anything but an IP address,
// localhost or one of names. A web page can point a name of its own at its
// visitor's loopback, and the browser then lets it read and write there.
func (g *Gate) OnlyAs(names []string, next http.Handler) http.Handler {
	names = append([]string{"localhost"}, names...)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
		if _, err := netip.ParseAddr(host); err == nil || host == "" || !fromBrowser(r) ||
			slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, host) }) {
			next.ServeHTTP(w, r)
			return
		}
		g.refuse(w, r.WithContext(auth.WithRequest(r.Context(), begin(w, r))), errs.Forbidden.Errorf(
			"this server has no authentication, so it does not answer to the name %.255q: use its IP address, or set public_url or auth", host))
	})
}

// fromBrowser is sure of a write, to which every browser adds an Origin. Other programs may use any name.
func fromBrowser(r *http.Request) bool {
	return r.Header.Get("Origin") != "" || strings.HasPrefix(r.UserAgent(), "Mozilla/")
}
