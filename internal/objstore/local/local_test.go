package local_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/local"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

func TestConformance(t *testing.T) {
	drivertest.Run(t, drivertest.Harness{Open: func(t *testing.T, _ transport.Options) (string, objstore.Driver) {
		return "file://" + t.TempDir() + "/not/made/yet", local.New()
	}})
}
