//go:build race

package sim

const defaultHistories = 150
