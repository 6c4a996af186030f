//go:build interop

package rig

import "math/rand/v2"

// OneOf returns the one of the cases that [Seed] picks, or under [Full] all of them.
func OneOf[T any](cases ...T) []T {
	if Full() {
		return cases
	}
	return []T{cases[rand.New(rand.NewPCG(Seed(), 0)).IntN(len(cases))]}
}
