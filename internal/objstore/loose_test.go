package objstore_test

import (
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/objstore"
)

func TestSpellingsThatAnEngineTakesForOnePlace(t *testing.T) {
	useNameServices(t)
	for _, test := range []struct {
		prefix, location   string
		holds, mayBeWithin bool
	}{
		{"s3://b/t", "s3a://b//t/./x", true, true},
		{"s3://b//t", "s3://b/t/x", true, true},
		{"s3://b/t", "S3N://user@B:443/t", true, true},
		{"s3://b/t", "s3://b/u/../t/x", true, true},
		{"hdfs://prod/t", "hdfs://nn1/u/../t", true, true},
		{"hdfs://prod/t", "hdfs://no such host/t/" + strings.Repeat("x", 2000), true, true},
		{"hdfs://prod/t", "//t/x", true, true},

		{"hdfs://prod/t", "hdfs://backup/t", true, false},
		{"s3://b/", "/t", true, false},

		{"s3://b/t", "s3://b/t2", false, false},
		{"s3://b/t", "s3://b/t/../u", false, false},
		{"s3://b/t", "gs://b/t", false, false},
		{"hdfs://prod/t", "file:/t", false, false},
	} {
		outer, outerOK := objstore.Loosely(test.prefix)
		inner, innerOK := objstore.Loosely(test.location)
		holds, mayBeWithin := outer.Holds(inner), objstore.MayBeWithin(test.prefix, test.location)
		if !outerOK || !innerOK || holds != test.holds || mayBeWithin != test.mayBeWithin {
			t.Errorf("%+v: got %+v and %+v, Holds %v, MayBeWithin %v", test, outer, inner, holds, mayBeWithin)
		}
	}
}

func TestWhatIsNoLocationIsNowhere(t *testing.T) {
	for _, text := range []string{"", "t/x", "hdfs", "s3://", "file://host/t"} {
		if f, ok := objstore.Loosely(text); ok || objstore.MayBeWithin(text, text) {
			t.Errorf("%q is taken for %+v", text, f)
		}
	}
}
