package hivecache

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

func TestEachUsersAnswersAreKeptApartAndExpire(t *testing.T) {
	var user string
	var refusal error
	run(t, eventtest.Hive3, Options{Impersonated: func(context.Context) (string, error) { return user, refusal }}, func(f *fixture) {
		table := f.table(orders)
		for _, user = range []string{"", "alice", "bob"} {
			f.write(table, "for "+user)
			f.wantLoad(table, "for "+user)
		}
		user = "alice"
		f.wantHit(table, "for alice")

		f.write(table, "revoked")
		time.Sleep(ttl)
		f.wantLoad(table, "revoked")
		user = ""
		f.wantHit(table, "for ")

		refusal = errors.New("nameless")
		if got, err := Get(f.t.Context(), f.Cache, table); got != "" || !errors.Is(err, refusal) {
			f.t.Errorf("a caller who is refused got %q, %v", got, err)
		}
	})
}
