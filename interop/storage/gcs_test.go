//go:build interop

package storage_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/gcs"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

func startGCS(t *testing.T) *fakestorage.Server {
	t.Helper()
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

func gcsDriver(t *testing.T, server *fakestorage.Server, opts transport.Options) (bucket string, driver objstore.Driver) {
	t.Helper()
	bucket = strings.ToLower(rand.Text())
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: bucket})
	driver, err := gcs.New(gcs.Options{Store: objstore.Location{Scheme: objstore.SchemeGCS, Bucket: bucket}, Endpoint: server.URL(), Transport: opts})
	if err != nil {
		t.Fatal(err)
	}
	return bucket, driver
}

func TestGCS(t *testing.T) {
	server := startGCS(t)
	drivertest.Run(t, drivertest.Harness{Open: func(t *testing.T, opts transport.Options) (string, objstore.Driver) {
		bucket, driver := gcsDriver(t, server, opts)
		return "gs://" + bucket + "/folder", driver
	}})
}

func TestGCSGivesAnEncodedObjectAsItIsStored(t *testing.T) {
	var packed bytes.Buffer
	if err := gzip.NewWriter(&packed).Close(); err != nil {
		t.Fatal(err)
	}
	server := startGCS(t)
	bucket, driver := gcsDriver(t, server, transport.Options{Dial: drivertest.DialLoopback})
	server.CreateObject(fakestorage.Object{
		ObjectAttrs: fakestorage.ObjectAttrs{BucketName: bucket, Name: "a", ContentEncoding: "gzip"}, Content: packed.Bytes(),
	})
	got, err := drivertest.Client(t, "gs://"+bucket, driver).Get(t.Context(), "gs://"+bucket+"/a", 100)
	if err != nil || !bytes.Equal(got, packed.Bytes()) {
		t.Errorf("got %q, %v; want %q", got, err, &packed)
	}
}
