//go:build interop

package storage_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/interop/rig"
)

var objectCount = flag.Int("objects", 100_000, "how many objects BenchmarkDeleteAll deletes")

// BenchmarkDeleteAll deletes one tree with rclone and its twin with the client,
// and fails if the client is the slower. Run it with -benchtime 1x.
func BenchmarkDeleteAll(b *testing.B) {
	server := rig.S3(b, s3Bucket)
	client := drivertest.Client(b, "s3://"+s3Bucket, s3Driver(b, s3Options(server)))
	rig.Run(b, "rclone", "--install")
	var ours, theirs time.Duration
	for b.Loop() {
		ours += timeDelete(b, client, "ours", func() {
			if _, err := client.DeleteAll(b.Context(), "s3://"+s3Bucket+"/ours", objstore.DeleteAllOptions{}); err != nil {
				b.Fatal(err)
			}
		})
		theirs += timeDelete(b, client, "theirs", func() {
			rig.Run(b, "rclone", "delete", ":s3:"+s3Bucket+"/theirs", "--s3-provider=SeaweedFS", "--s3-endpoint="+server.URL,
				"--s3-access-key-id="+server.AccessKey, "--s3-secret-access-key="+server.SecretKey)
		})
	}
	b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(*objectCount*b.N)/ours.Seconds(), "objects/s")
	b.ReportMetric(float64(*objectCount*b.N)/theirs.Seconds(), "rclone-objects/s")
	if ours > theirs {
		b.Errorf("the client took %s, and rclone %s", ours, theirs)
	}
}

// timeDelete fills a folder, and returns how long remove takes to empty it.
func timeDelete(b *testing.B, client *objstore.Client, folder string, remove func()) time.Duration {
	prefix := "s3://" + s3Bucket + "/" + folder
	var group errgroup.Group
	group.SetLimit(16)
	for i := range *objectCount {
		group.Go(func() error {
			return client.Put(b.Context(), fmt.Sprintf("%s/data/day=%d/%d.parquet", prefix, i/1000, i), []byte("PAR1"))
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	start := time.Now()
	remove()
	took := time.Since(start)
	for entry, err := range client.List(b.Context(), prefix) {
		b.Fatalf("left in %s: %q, %v", prefix, entry.Location, err)
	}
	return took
}
