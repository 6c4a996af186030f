//go:build !race

package sim

const defaultHistories = fullRun
