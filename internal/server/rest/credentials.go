package rest

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
)

// delegating lets a route's reply carry storage credentials, if the client asks for them.
func delegating(handle handler) handler {
	return func(c *call) error {
		if slices.ContainsFunc(c.r.Header["X-Iceberg-Access-Delegation"], func(kinds string) bool { return strings.Contains(kinds, "vended-credentials") }) {
			c.delegate()
		}
		return handle(c)
	}
}

func (c *call) delegate() { c.r = c.r.WithContext(catalog.WithDelegation(c.ctx(), catalog.WriteFiles)) }

func loadCredentials(c *call) error {
	c.delegate()
	loaded, err := c.catalog.LoadTable(c.ctx(), c.id, catalog.ReferencedSnapshots)
	if err != nil {
		return err
	}
	var body struct {
		Credentials []catalog.StorageCredential `json:"storage-credentials"`
	}
	if loaded.Access != nil {
		body.Credentials = loaded.Access.Credentials
	}
	c.w.Header().Set("Cache-Control", "no-store")
	return c.reply(body)
}
