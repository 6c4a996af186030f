package app

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/credential/credentialtest"
)

func TestBackgroundWorkGoesOnAfterAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged credentialtest.Transcript
		b, first := newBackground(), true
		b.every(time.Second, slog.New(slog.NewTextHandler(&logged, nil)), "upkeep", func(context.Context) error {
			if first {
				first = false
				panic("a bug")
			}
			return nil
		})
		b.start()
		time.Sleep(2 * time.Second)
		b.close()
		for _, want := range []string{"a bug", "background_test.go", "has recovered"} {
			if !strings.Contains(logged.String(), want) {
				t.Errorf("the log lacks %q:\n%s", want, logged.String())
			}
		}
	})
}
