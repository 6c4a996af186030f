package cli

import (
	"os"
	"testing"
)

func TestColourNeedsATerminalThatWantsIt(t *testing.T) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	for _, c := range []struct{ term, noColor, want string }{
		{"xterm", "", "\x1b[31mdown\x1b[0m"}, {"xterm", "1", "down"}, {"dumb", "", "down"},
	} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColor)
		if got := paletteOf(screen).paint(red, "down"); got != c.want {
			t.Errorf("TERM=%s NO_COLOR=%s: got %q, want %q", c.term, c.noColor, got, c.want)
		}
	}
}
