package reach_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

func TestASetMayHaveAFileUnderAnotherNameForItsHDFS(t *testing.T) {
	ours := objstore.Location{Scheme: objstore.SchemeHDFS, Bucket: "nn", Key: "t/a"}
	for member, want := range map[string]bool{
		"hdfs://nn:8020/t//a": true, "hdfs://10.0.0.1/t/a": true, "/t/a": true, "hdfs://nn/t/b": false, "s3://nn/t/a": false,
	} {
		place, err := objstore.ParseLocation(member)
		if err != nil {
			t.Fatal(err)
		}
		var set reach.Set
		if _ = set.Mark(reach.File{Place: place}); set.MayHave(ours) != want {
			t.Errorf("a set of %s may have %s: %v", member, ours, !want)
		}
	}
}
