package proxy_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/proxy"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

func TestSetUGIDoesNotChangeWhoHasLoggedIn(t *testing.T) {
	f := plain(t)
	f.first = f.proxy.OpenAs("alice", "127.0.0.1")
	f.want("set_ugi", wire.Args(wire.String("root"), wire.StringList([]string{"wheel"})), "[alice]")
	f.want("get_table", texts("d", "t"), "{t d}")
	if got := f.Calls("get_table")[0].User; got != "alice" {
		t.Errorf("the server saw %q", got)
	}
}

func TestTheSourcesTokensCanBeKeptFromClients(t *testing.T) {
	f := plain(t)
	f.proxy.NoTokens = errs.Forbidden.Errorf("no tokens")
	for method := range strings.FieldsSeq(`get_delegation_token renew_delegation_token cancel_delegation_token add_token get_token
		remove_token get_all_token_identifiers add_master_key update_master_key remove_master_key get_master_keys`) {
		if got := describe(f.call(method, nil)); !strings.HasSuffix(got, "lakegate: no tokens") {
			t.Errorf("%s got %q", method, got)
		}
		f.WantCalls(t, method, 0)
	}
}

// noAdmin allows all but administration.
type noAdmin struct{ proxy.Access }

func (noAdmin) Restriction(context.Context) string { return "restricted" }

func (noAdmin) Require(_ context.Context, _ string, need hive.Need) error {
	if need.Right == hive.ToAdminister {
		return errors.New("denied")
	}
	return nil
}

func TestALockIsOfTheUserWhoTookIt(t *testing.T) {
	for _, owner := range []string{"alice", strings.Repeat("a", 255)} {
		f := plain(t)
		f.proxy.Access = noAdmin{f.proxy.Access}
		f.On("lock", hivetest.Succeeds)
		f.On("unlock", hivetest.Succeeds)
		f.callIn(f.proxy.OpenAs(owner, "10.0.0.1"), "lock", wire.Args(wire.Struct{}))
		host := wire.Get[wire.Struct](f.Calls("lock")[0].Args, 1).Text(4)
		f.On("show_locks", hivetest.Returns(wire.Args(wire.StructList(wire.Args(wire.I64(7)).With(11, wire.String(host))))))

		f.first = f.proxy.OpenAs(owner[1:], "10.0.0.1")
		f.want("unlock", wire.Args(wire.Args(wire.I64(7))), "fault 6: lakegate: denied")
		f.first = f.proxy.OpenAs(owner, "10.0.0.2")
		f.want("unlock", wire.Args(wire.Args(wire.I64(7))), "done")
	}
}
