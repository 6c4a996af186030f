//go:build interop

package upstream

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestPyIcebergOnNessie(t *testing.T) {
	s3 := rig.S3(t, "lake")
	nessie := rig.Nessie(t, s3)
	proxy := faultproxy.StartHTTP(t, nessie.Addr)
	gate := rig.Lakegate(t, fmt.Sprintf("catalogs: {nessie: {type: rest, uri: %q, rename: {sales: shop}}}", proxy.URI+"/iceberg"))
	// Every write loses its reply, but for the rollback that is to be refused.
	lost := proxy.Inject(faultproxy.Rule{Action: faultproxy.DropReply, Times: -1, Match: func(c faultproxy.Call) bool {
		return isWrite(c) && !strings.Contains(string(c.Bytes), `"updates":[{"action":"set-snapshot-ref"`)
	}})

	storage := fmt.Sprintf(`{"s3.endpoint": %q, "s3.region": %q, "s3.access-key-id": %q, "s3.secret-access-key": %q}`,
		s3.URL, s3.Region, s3.AccessKey, s3.SecretKey)
	got := rig.Link{Gate: gate}.PyIceberg(t, "pyiceberg_client.py", nessie.URL+"/iceberg", storage)
	const want = `written [1, 2] [1, 2]
written around [1, 2, 3]
a stale commit is refused
property sales
renamed [1, 2, 3] False [('shop', 'old')]
dropped []
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if lost.Fired() != 6 {
		t.Errorf("%d replies were lost, want 6", lost.Fired())
	}
}
