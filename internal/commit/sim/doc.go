// Package sim tests the commit protocol by deterministic simulation. It has only tests.
//
// A seed fixes one history: real gateways, with the real ledger on SQLite, serve
// clients over a simulated source and simulated storage, while messages are
// lost or held up and processes are paused or killed. What the clients saw
// must be linearizable, and what they and the ledger were told must be true.
//
//	go test ./internal/commit/sim -histories 20000    # more than usual
//	go test ./internal/commit/sim -seed 17 -v         # one, with its trace
package sim
