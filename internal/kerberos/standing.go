package kerberos

import (
	"maps"
	"slices"

	"github.com/lakegate/lakegate/internal/credential"
)

// Standings tells of the ticket-granting ticket, and then of each service's.
func (l *Login) Standings() []credential.Standing {
	all := []credential.Standing{l.granting.Standing()}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(l.services)) {
		s := l.services[name].Standing()
		s.Name = "ticket for " + name // lakegate may have the service's own principal
		all = append(all, s)
	}
	return all
}
