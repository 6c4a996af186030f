package config

import (
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
)

// A listener is an address to serve on, and the key that sets it.
type listener struct {
	key, host string
	port      uint64
}

func (c *Config) validateListeners(r *report) {
	var earlier []listener
	check := func(key, address, example string) {
		host, portText, _ := net.SplitHostPort(address) // a failure leaves no port
		port, err := strconv.ParseUint(portText, 10, 16)
		if err != nil || strings.Contains(host, "/") {
			r.addf(key, "want HOST:PORT, such as %s, got %q", example, address)
			return
		}
		l := listener{key, host, port}
		if i := slices.IndexFunc(earlier, l.overlaps); i >= 0 {
			r.addf(key, "%s is taken by %s: give each a port of its own", address, earlier[i].key)
		}
		earlier = append(earlier, l)
	}

	check("listen", c.Listen, DefaultListen)
	for _, name := range slices.Sorted(maps.Keys(c.Catalogs)) {
		if catalog := c.Catalogs[name]; catalog.Type == HMS && catalog.ThriftListen != "" {
			check("catalogs."+name+".thrift_listen", catalog.ThriftListen, "127.0.0.1:9084")
		}
	}
}

// overlaps reports whether both could not be opened. Port 0 is any free one.
func (l listener) overlaps(other listener) bool {
	return l.port != 0 && l.port == other.port &&
		(strings.EqualFold(l.host, other.host) || l.everywhere() || other.everywhere())
}

func (l listener) everywhere() bool { return l.host == "" || net.ParseIP(l.host).IsUnspecified() }
