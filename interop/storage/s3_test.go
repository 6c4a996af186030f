//go:build interop

package storage_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/s3"
	"github.com/lakegate/lakegate/internal/objstore/transport"
	"github.com/lakegate/lakegate/interop/rig"
)

const s3Bucket = "lake"

func s3Options(server *rig.S3Server) s3.Options {
	return s3.Options{
		Bucket: s3Bucket, Endpoint: server.URL, Region: server.Region, PathStyle: true,
		AccessKeyID: credential.NewSecret(server.AccessKey), SecretAccessKey: credential.NewSecret(server.SecretKey),
		Transport: transport.Options{Dial: drivertest.DialLoopback},
	}
}

func s3Driver(t testing.TB, opts s3.Options) objstore.Driver {
	t.Helper()
	driver, err := s3.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return driver
}

func TestS3(t *testing.T) {
	server := rig.S3(t, s3Bucket)
	t.Run("Conformance", func(t *testing.T) {
		folders := 0
		drivertest.Run(t, drivertest.Harness{Open: func(t *testing.T, http transport.Options) (string, objstore.Driver) {
			opts := s3Options(server)
			opts.Transport = http
			folders++
			return fmt.Sprintf("s3a://%s/suite/%d", s3Bucket, folders), s3Driver(t, opts)
		}})
	})
	t.Run("Role", func(t *testing.T) {
		opts := s3Options(server)
		opts.RoleARN, opts.ExternalID = server.RoleARN, credential.NewSecret("tenant")
		client, location := drivertest.Client(t, "s3://"+s3Bucket, s3Driver(t, opts)), "s3://"+s3Bucket+"/role/object"
		if err := client.Create(t.Context(), location, []byte("content")); err != nil {
			t.Fatal(err)
		}
		if got, err := client.Get(t.Context(), location, 100); string(got) != "content" {
			t.Errorf("Get = %q, %v", got, err)
		}
	})
	t.Run("WrongSettingsAreNotAbsence", func(t *testing.T) {
		wrongSecret, wrongBucket := s3Options(server), s3Options(server)
		wrongSecret.SecretAccessKey, wrongBucket.Bucket = credential.NewSecret("wrong"), "missing"
		for code, opts := range map[string]s3.Options{"SignatureDoesNotMatch": wrongSecret, "NoSuchBucket": wrongBucket} {
			prefix := "s3://" + opts.Bucket + "/t"
			client := drivertest.Client(t, prefix, s3Driver(t, opts))
			_, getErr := client.Get(t.Context(), prefix+"/object", 1)
			_, listErr := client.ListPage(t.Context(), objstore.ListQuery{Prefix: prefix})
			_, statErr := client.Exists(t.Context(), prefix+"/object")
			for _, err := range []error{getErr, listErr, statErr} {
				if e, ok := errors.AsType[*objstore.Error](err); !ok || e.Kind != errs.Unavailable || e.Code != code || e.RequestID == "" {
					t.Errorf("got %v, want Unavailable with code %s and a request id", err, code)
				}
			}
		}
	})
	t.Run("FolderMarkers", func(t *testing.T) {
		prefix := "s3://" + s3Bucket + "/markers"
		client := drivertest.Client(t, "s3://"+s3Bucket, s3Driver(t, s3Options(server)))
		for _, name := range []string{"/", "/data/", "/data/a", "/empty/"} {
			if err := client.Put(t.Context(), prefix+name, nil); err != nil {
				t.Fatal(err)
			}
		}
		if totals, err := client.DeleteAll(t.Context(), prefix, objstore.DeleteAllOptions{}); err != nil || totals.Deleted != 1 {
			t.Errorf("DeleteAll = %+v, %v; want one object", totals, err)
		}
		if page, err := client.ListPage(t.Context(), objstore.ListQuery{Prefix: prefix}); err != nil || len(page.Objects) > 0 {
			t.Errorf("left: %+v, %v", page.Objects, err)
		}
	})
}
