package cli

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressShowsOnlyDuringLongWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen bytes.Buffer
		p := newProgress(&screen)
		p.start(func() string { return "working" })
		for _, line := range []string{"early\n", "late\n"} {
			time.Sleep(progressDelay/2 + time.Millisecond)
			_, _ = io.WriteString(p.above(&screen), line)
		}
		time.Sleep(progressInterval)
		p.stop()
		time.Sleep(time.Minute)
		if got, want := strings.ReplaceAll(screen.String(), eraseLine, "|"), "early\n|working|late\n|working|"; got != want {
			t.Errorf("the terminal got %q, want %q", got, want)
		}
	})
}
