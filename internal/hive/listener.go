package hive

import "strings"

// Listener is how a server's settings say that it writes events.
type Listener int

// The kinds of listener.
const (
	NoListener            Listener = iota
	PlainListener                  // Hive's own, which writes after the change and may lose the event
	TransactionalListener          // Hive's own, in the change's transaction
	UnknownListener                // in the transaction, but perhaps a vendor's: only its events can tell
)

// Listener judges the profile's settings.
func (p Profile) Listener() Listener {
	const class = "DbNotificationListener"
	switch {
	case strings.Contains(p.TransactionalListeners, class):
		return TransactionalListener
	case strings.Contains(p.PlainListeners, class):
		return PlainListener
	case strings.TrimSpace(p.TransactionalListeners) != "":
		return UnknownListener
	default:
		return NoListener
	}
}
