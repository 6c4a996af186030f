package credential_test

import (
	"flag"
	"testing"
)

// TestMain gives the property tests a fixed seed, which -rapid.seed overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
