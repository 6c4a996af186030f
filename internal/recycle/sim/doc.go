// Package sim tests the recycler by deterministic simulation. It has only tests.
//
// A seed fixes one history. Real gateways, on the native source and real
// manifests, serve writers that also rename, drop, undrop and register, while
// recyclers run beside them. Every call to storage, the source or the state
// takes a seeded time, and there calls fail, writes are held up and processes
// are killed. No file that a live or undroppable table needs may ever be
// missing, and in the end no garbage may be left.
//
// Actors take turns by the fake clock alone, which the race detector cannot see, so it does not run them.
//
//	go test ./internal/recycle/sim -histories 2000    # more than usual
//	go test ./internal/recycle/sim -seed 17 -v        # one, with its trace
package sim
