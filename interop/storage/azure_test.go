//go:build interop

package storage_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/azure"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/transport"
	"github.com/lakegate/lakegate/interop/rig"
)

// azureContainer is a container on Azurite.
type azureContainer struct {
	*rig.AzuriteServer
	sdk    *container.Client // goes around lakegate
	key    *container.SharedKeyCredential
	name   string
	prefix string
}

func newAzureContainer(t *testing.T, server *rig.AzuriteServer) azureContainer {
	t.Helper()
	name := strings.ToLower(rand.Text())
	key, err := container.NewSharedKeyCredential(server.Account, server.Key)
	if err != nil {
		t.Fatal(err)
	}
	sdk, err := container.NewClientWithSharedKeyCredential(server.Endpoint+"/"+name, key, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := sdk.Create(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	return azureContainer{server, sdk, key, name, fmt.Sprintf("abfss://%s@%s.dfs.core.windows.net/", name, server.Account)}
}

func (c azureContainer) sharedKey() azure.Credentials {
	return azure.Credentials{AccountKey: credential.NewSecret(c.Key)}
}

func (c azureContainer) sas(t *testing.T) string {
	t.Helper()
	return c.sign(t, sas.BlobSignatureValues{Permissions: "rcwdl", ExpiryTime: time.Now().Add(time.Hour)})
}

func (c azureContainer) sign(t *testing.T, values sas.BlobSignatureValues) string {
	t.Helper()
	values.ContainerName = c.name
	signed, err := values.SignWithSharedKey(c.key)
	if err != nil {
		t.Fatal(err)
	}
	return signed.Encode()
}

func (c azureContainer) driver(t *testing.T, credentials azure.Credentials, opts transport.Options) objstore.Driver {
	t.Helper()
	store, err := objstore.ParseLocation(c.prefix)
	if err != nil {
		t.Fatal(err)
	}
	driver, err := azure.New(azure.Options{Store: store, Endpoint: c.Endpoint, Credentials: credentials, Transport: opts})
	if err != nil {
		t.Fatal(err)
	}
	return driver
}

func (c azureContainer) client(t *testing.T, credentials azure.Credentials, policy ...objstore.Policy) *objstore.Client {
	t.Helper()
	return drivertest.Client(t, c.prefix, c.driver(t, credentials, transport.Options{Dial: drivertest.DialLoopback}), policy...)
}

func TestAzure(t *testing.T) {
	server := rig.Azurite(t)
	t.Run("SharedKey", func(t *testing.T) {
		drivertest.Run(t, drivertest.Harness{Open: func(t *testing.T, opts transport.Options) (string, objstore.Driver) {
			c := newAzureContainer(t, server)
			return c.prefix + "folder", c.driver(t, c.sharedKey(), opts)
		}})
	})
	t.Run("SAS", func(t *testing.T) {
		drivertest.Run(t, drivertest.Harness{Open: func(t *testing.T, opts transport.Options) (string, objstore.Driver) {
			c := newAzureContainer(t, server)
			return c.prefix, c.driver(t, azure.Credentials{SASToken: credential.NewSecret("?" + c.sas(t))}, opts)
		}})
	})
	for name, test := range map[string]func(*testing.T, azureContainer){
		"BlobNameIsOnlyThePath":        testBlobNameIsOnlyThePath,
		"MissingContainerIsNotAbsence": testMissingContainer,
		"WrongKeyIsNotAbsence":         testWrongKey,
		"SASExpiresDuringADelete":      testSASExpiresDuringADelete,
		"AnonymousRead":                testAnonymousRead,
	} {
		t.Run(name, func(t *testing.T) { test(t, newAzureContainer(t, server)) })
	}
}

func testBlobNameIsOnlyThePath(t *testing.T, c azureContainer) {
	client := c.client(t, c.sharedKey())
	if err := client.Create(t.Context(), c.prefix+"db/t/metadata/v1.json", []byte("{}")); err != nil {
		t.Fatal(err)
	}
	page, err := c.sdk.NewListBlobsFlatPager(nil).NextPage(t.Context())
	if err != nil || len(page.Segment.BlobItems) != 1 || *page.Segment.BlobItems[0].Name != "db/t/metadata/v1.json" {
		t.Errorf("the container holds %+v, %v", page.Segment, err)
	}
	alias := strings.NewReplacer("abfss:", "wasbs:", ".dfs.", ".blob.").Replace(c.prefix)
	if found, err := client.Exists(t.Context(), alias+"db/t/metadata/v1.json"); !found {
		t.Errorf("not found under %s: %v", alias, err)
	}
}

// wantNoAbsence checks that no way of looking takes a failure for a missing object.
func wantNoAbsence(t *testing.T, client *objstore.Client, prefix, cause string) {
	t.Helper()
	_, statErr := client.Exists(t.Context(), prefix+"a")
	_, getErr := client.Get(t.Context(), prefix+"a", 1)
	_, listErr := client.ListPage(t.Context(), objstore.ListQuery{Prefix: prefix})
	for op, err := range map[string]error{"stat": statErr, "get": getErr, "list": listErr, "delete": client.Delete(t.Context(), prefix+"a")} {
		if !errs.Is(err, errs.Unavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v (%s), want it unavailable for %s", op, err, errs.KindOf(err), cause)
		}
	}
}

func testMissingContainer(t *testing.T, c azureContainer) {
	if _, err := c.sdk.Delete(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	wantNoAbsence(t, c.client(t, c.sharedKey()), c.prefix, "ContainerNotFound")
}

func testWrongKey(t *testing.T, c azureContainer) {
	wrong := credential.NewSecret(base64.StdEncoding.EncodeToString([]byte("wrong")))
	wantNoAbsence(t, c.client(t, azure.Credentials{AccountKey: wrong}), c.prefix, "HTTP 403")
}

func testSASExpiresDuringADelete(t *testing.T, c azureContainer) {
	for i := range 3 {
		if err := c.client(t, c.sharedKey()).Put(t.Context(), fmt.Sprint(c.prefix, "t/", i), nil); err != nil {
			t.Fatal(err)
		}
	}
	// A stored policy holds the first token's expiry, so that the test can bring it forward.
	expireIn := func(d time.Duration) {
		policy := &container.AccessPolicy{Start: new(time.Now().Add(-time.Hour)), Expiry: new(time.Now().Add(d)), Permission: new("rwdl")}
		acl := []*container.SignedIdentifier{{ID: new("first"), AccessPolicy: policy}}
		if _, err := c.sdk.SetAccessPolicy(t.Context(), &container.SetAccessPolicyOptions{ContainerACL: acl}); err != nil {
			t.Error(err)
		}
	}
	expireIn(time.Hour)
	file := credentialtest.File(t, c.sign(t, sas.BlobSignatureValues{Identifier: "first"}))
	token, err := credential.ParseSecret("${file:" + file + "}")
	if err != nil {
		t.Fatal(err)
	}
	second := c.sas(t)
	var faults drivertest.Faults
	faults.Inject(&drivertest.Fault{Op: objstore.OpDeleteBatch, Times: 1, Do: func(objstore.Request) {
		expireIn(-time.Minute)
		if err := os.WriteFile(file, []byte(second), 0o600); err != nil {
			t.Error(err)
		}
	}})
	totals, err := c.client(t, azure.Credentials{SASToken: token}, &faults).DeleteAll(t.Context(), c.prefix+"t", objstore.DeleteAllOptions{})
	if batches := faults.Attempts(objstore.OpDeleteBatch); err != nil || totals.Deleted != 3 || batches != 2 {
		t.Errorf("%+v, %v after %d batches; want 3 deleted by a second batch", totals, err, batches)
	}
}

func testAnonymousRead(t *testing.T, c azureContainer) {
	if err := c.client(t, c.sharedKey()).Put(t.Context(), c.prefix+"a", []byte("public")); err != nil {
		t.Fatal(err)
	}
	if _, err := c.sdk.SetAccessPolicy(t.Context(), &container.SetAccessPolicyOptions{Access: new(container.PublicAccessTypeBlob)}); err != nil {
		t.Fatal(err)
	}
	if got, err := c.client(t, azure.Credentials{}).Get(t.Context(), c.prefix+"a", 10); string(got) != "public" {
		t.Errorf("got %q, %v", got, err)
	}
}
