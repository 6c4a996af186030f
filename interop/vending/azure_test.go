//go:build interop

package vending

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"

	"github.com/lakegate/lakegate/interop/rig"
)

// TestAzure runs on a flat account, the only kind that Azurite has.
func TestAzure(t *testing.T) {
	store := rig.Azurite(t)
	key, err := azblob.NewSharedKeyCredential(store.Account, store.Key)
	must(t, err)
	owner, err := azblob.NewClientWithSharedKeyCredential(store.Endpoint, key, nil)
	must(t, err)
	for _, name := range []string{"tables", "other"} {
		_, err = owner.CreateContainer(t.Context(), name, nil)
		must(t, err)
	}
	host := store.Account + ".dfs.core.windows.net"
	root := "abfss://tables@" + host + "/"
	start := func(t *testing.T, vend string) (*rig.Server, caller) {
		gate := startGate(t, "lake", root+"lake", fmt.Sprintf(`{prefix: %q, endpoint: %q, account_key: %q, vend: %s}`, root, store.Endpoint, store.Key, vend), "1h")
		etl := callerOf(t, gate, writer)
		etl.createNamespace(t, "db")
		return gate, etl
	}
	write := func(t *testing.T, r reply, container, key string) error {
		client, err := azblob.NewClientWithNoCredential(store.Endpoint+"?"+r.Config["adls.sas-token."+host], nil)
		must(t, err)
		_, err = client.UploadBuffer(t.Context(), container, key, []byte("data"), nil)
		return err
	}
	wantRefused := func(t *testing.T, what string, err error) {
		t.Helper()
		if refusal, ok := errors.AsType[*azcore.ResponseError](err); !ok || refusal.StatusCode != http.StatusForbidden {
			t.Errorf("%s: got %v, want a 403", what, err)
		}
	}

	t.Run("DirectorySASOpensNothing", func(t *testing.T) {
		_, etl := start(t, "{ttl: 1h}")
		table := etl.createTable(t, "db", "orders", root+"lake/orders")
		if !strings.Contains(table.Config["adls.sas-token"], "sr=d") {
			t.Fatal("the SAS is not a directory's")
		}
		wantRefused(t, "writing in the table", write(t, table, "tables", "lake/orders/a"))
		wantRefused(t, "writing in a sibling", write(t, table, "tables", "lake/orders2/a"))
	})

	t.Run("WholeContainer", func(t *testing.T) {
		gate, etl := start(t, "{whole_container: true}")
		if !strings.Contains(gate.Log(), "opens the whole container") {
			t.Error("the log has no warning")
		}
		table := etl.createTable(t, "db", "t", root+"lake/t")
		must(t, write(t, table, "tables", "lake/t/a"))
		wantRefused(t, "writing in another container", write(t, table, "other", "lake/t/a"))
		wantRefused(t, "a reader's write", write(t, callerOf(t, gate, reader).call(t, "v1/lake/namespaces/db/tables/t", ""), "tables", "lake/t/a"))

		pyIceberg(t, gate, writer, "write", "db.pyiceberg")
		if got := pyIceberg(t, gate, reader, "sum", "db.pyiceberg"); got != "6" {
			t.Errorf("PyIceberg read the sum %q", got)
		}
	})
}
