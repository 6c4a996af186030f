//go:build interop

package recycle

import (
	"fmt"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/local"
	"github.com/lakegate/lakegate/internal/objstore/s3"
	"github.com/lakegate/lakegate/internal/objstore/transport"
	"github.com/lakegate/lakegate/interop/rig"
)

// The catalogs of a site, named for their stores.
const (
	onDisk = "disk"
	onS3   = "s3"
)

// site is a lakegate with a catalog on each store, and the one Spark session that all tests share.
type site struct {
	gate   gateway
	spark  *rig.Engine
	stores map[string]*objstore.Client // by catalog
}

func newSite(t *testing.T) *site {
	const bucket = "tables"
	server, folder := rig.S3(t, bucket), "file://"+t.TempDir()
	gate := gateway{rig.Lakegate(t, fmt.Sprintf(`
default_catalog: disk
catalogs:
  disk: {type: native, location: %q}
  s3: {type: native, location: "s3://tables/lake"}
storage:
  - {prefix: "s3://tables/", endpoint: %q, region: %q, path_style: true, access_key_id: %q, secret_access_key: %q}
recycler: {min_age: 0s}
`, folder, server.URL, server.Region, server.AccessKey, server.SecretKey))}
	gate.createNamespace(t, onDisk)
	gate.createNamespace(t, onS3)

	driver, err := s3.New(s3.Options{
		Bucket: bucket, Endpoint: server.URL, Region: server.Region, PathStyle: true,
		AccessKeyID: credential.NewSecret(server.AccessKey), SecretAccessKey: credential.NewSecret(server.SecretKey),
		Transport: transport.Options{Dial: drivertest.DialLoopback},
	})
	must(t, err)
	return &site{
		gate: gate,
		spark: rig.SQL(t, "spark", rig.Link{
			Gate: gate.Server, Keys: server,
			Testbed: []string{"spark.testing=true"}, // or remove_orphan_files refuses an age under a day
		}),
		stores: map[string]*objstore.Client{
			onDisk: drivertest.Client(t, folder, local.New()),
			onS3:   drivertest.Client(t, "s3://"+bucket, driver),
		},
	}
}

// A cutoff is a moment that parts the old from the young. Spark is given the moment. lakegate is given an age, which it
// counts back from the start of its job, so nothing may happen near the moment.
type cutoff struct{ time.Time }

// newCutoff is after all that has happened, even by a store's times, which are rounded to seconds.
func newCutoff() cutoff { return cutoff{time.Now().Add(time.Second)} }

// reach waits until all that was before the cutoff has an age.
func (c cutoff) reach() { time.Sleep(time.Until(c.Time)) }

// pass waits until what happens will be young to lakegate too.
func (c cutoff) pass() { time.Sleep(time.Until(c.Add(4 * time.Second))) }

func (c cutoff) timestamp() string { return c.UTC().Format("TIMESTAMP '2006-01-02 15:04:05.000'") }

func (c cutoff) age() string { return time.Since(c.Time).Round(time.Millisecond).String() }
