package objstore

import "github.com/lakegate/lakegate/internal/credential"

// Credentialed is a [Driver] that keeps a credential alive.
type Credentialed interface {
	Standing() credential.Standing
}

// Standings tells of the credential of each mount that has one, under the mount's prefix.
func (c *Client) Standings() (all []credential.Standing) {
	for _, m := range c.mounts {
		if driver, ok := m.Driver.(Credentialed); ok {
			s := driver.Standing()
			s.Name = m.Prefix
			all = append(all, s)
		}
	}
	return all
}
