package app

import "testing"

func TestAStateWithNoValueIsWarnedOf(t *testing.T) {
	for yaml, want := range map[string]int{"state:\n": 1, "": 0} {
		if got := newWatchedApp(t, "", yaml).logged.linesWith("state has no value"); len(got) != want {
			t.Errorf("%q: got the warnings %q, want %d", yaml, got, want)
		}
	}
}
