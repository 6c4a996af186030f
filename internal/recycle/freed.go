package recycle

import (
	"fmt"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// freed holds the files that a table named and no longer needs.
type freed map[reach.Kind]*reach.Listing

// leavesFirst is the order of deletion, in which a run that is killed can still find what it left.
var leavesFirst = []reach.Kind{
	reach.Data, reach.PositionDeletes, reach.EqualityDeletes, reach.DeletionVectors, reach.Statistics, reach.PartitionStatistics,
	reach.Manifest, reach.ManifestList, reach.VersionHint, reach.PreviousMetadata, reach.Metadata,
}

func (fr freed) add(f reach.File) error {
	if fr[f.Kind] == nil {
		fr[f.Kind] = new(reach.Listing)
	}
	return fr[f.Kind].Add(objstore.Entry{Location: f.Location, Object: objstore.Object{Size: f.Size}})
}

// piles words each reason with the kind of file.
func (fr freed) piles(reason string) (piles []pile) {
	for _, kind := range leavesFirst {
		if l := fr[kind]; l != nil {
			files, _ := l.Unmarked() // which fails only after a mark
			piles = append(piles, pile{reason: fmt.Sprintf(reason, kind), named: true, files: files})
		}
	}
	return piles
}

func (j *job) reportMissing(missing []reach.File) error {
	files := make([]File, len(missing))
	for i, f := range missing {
		files[i] = File{Location: f.Location, Size: f.Size, Reason: f.String(), Outcome: Missing}
	}
	return j.report(files...)
}
