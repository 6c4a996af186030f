package hive

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Caller is what a server remembers of a connection: its user, and its
// settings. The zero Caller is the client itself.
type Caller struct {
	user     string
	groups   []string
	settings map[string]string
	key      string
	token    *userToken // set for one call, if it is made in a user's name
}

func (c Caller) impersonated() string {
	if c.token == nil {
		return ""
	}
	return c.token.user
}

// Key is the same for callers that a server cannot tell apart, and for no others.
func (c Caller) Key() string { return c.key }

// As returns the caller after a set_ugi.
func (c Caller) As(user string, groups []string) Caller {
	c.user, c.groups = user, groups
	return c.rekeyed()
}

// With returns the caller after a setMetaConf.
func (c Caller) With(key, value string) Caller {
	settings := map[string]string{}
	maps.Copy(settings, c.settings)
	settings[key] = value
	c.settings = settings
	return c.rekeyed()
}

func (c Caller) rekeyed() Caller {
	c.key = string(wire.Args(wire.String(c.user), wire.StringList(c.groups), wire.StringMap(c.settings)).Append(nil))
	return c
}

// refusedSetting is a fault of the caller's, which another server would not mend.
type refusedSetting struct{ *Exception }

func (e *refusedSetting) Unwrap() error { return e.Exception }

// bind makes a new connection the caller's.
func (c Caller) bind(ctx context.Context, conn *conn, defaultUser string) error {
	conn.caller, conn.user = c.key, c.impersonated()
	// A stuck server's kernel still accepts connections, so each must answer something.
	greeting := request{method: getStatus}
	if user := cmp.Or(c.user, defaultUser); user != "" && conn.server.tickets == nil { // a login has said who it is
		greeting = request{method: setUGI, args: wire.Args(wire.String(user), wire.StringList(c.groups))}
	}
	if _, err := conn.call(ctx, greeting); err != nil && (conn.broken || greeting.method == setUGI) {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(c.settings)) {
		_, err := conn.call(ctx, request{method: setMetaConf, args: wire.Args(wire.String(key), wire.String(c.settings[key]))})
		if thrown, ok := errors.AsType[*Exception](err); ok {
			return &refusedSetting{thrown}
		} else if err != nil {
			return err
		}
	}
	return nil
}
