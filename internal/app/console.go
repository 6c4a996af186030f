package app

import "github.com/lakegate/lakegate/internal/server/console"

// routeConsole puts the console before the gate, since it is where a person gets a token.
func (a *App) routeConsole() {
	gate := &a.identity.gate
	gate.Lobby = console.New(console.Options{Tokens: gate.Tokens, Refused: gate.Refused, Log: a.log})
}
