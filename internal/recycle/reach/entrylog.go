package reach

import (
	"encoding/binary"
	"iter"
	"time"

	"github.com/lakegate/lakegate/internal/objstore"
)

const chunkSize = 64 << 10

// An entryLog is a list of entries that is compact, holds nothing for the
// garbage collector to follow, and is never copied to grow. Each is a header,
// and then what its location does not share with the one before.
type entryLog struct {
	chunks [][]byte
	last   string // the location
}

// The numbers in an entry's header.
const (
	sharedBytes = iota
	ownBytes
	fileSize
	seconds
	nanoseconds
	isLink
	headerLength
)

func (l *entryLog) append(e objstore.Entry) {
	shared := 0
	for shared < min(len(l.last), len(e.Location)) && l.last[shared] == e.Location[shared] {
		shared++
	}
	own := e.Location[shared:]
	header := [headerLength]int64{
		sharedBytes: int64(shared), ownBytes: int64(len(own)),
		fileSize: e.Size, seconds: e.Modified.Unix(), nanoseconds: int64(e.Modified.Nanosecond()),
	}
	if e.Link {
		header[isLink] = 1
	}
	if n := len(l.chunks); n == 0 || len(l.chunks[n-1])+headerLength*binary.MaxVarintLen64+len(own) > chunkSize {
		l.chunks = append(l.chunks, make([]byte, 0, chunkSize))
	}
	chunk := &l.chunks[len(l.chunks)-1]
	for _, n := range header {
		*chunk = binary.AppendVarint(*chunk, n)
	}
	*chunk = append(*chunk, own...)
	l.last = e.Location
}

// where yields the entries whose positions are wanted, with their location,
// size, time and whether they are links.
func (l *entryLog) where(wanted func(position int) bool) iter.Seq[objstore.Entry] {
	return func(yield func(objstore.Entry) bool) {
		var location []byte
		position := 0
		for _, chunk := range l.chunks {
			for ; len(chunk) > 0; position++ {
				var header [headerLength]int64
				for i := range header {
					n, width := binary.Varint(chunk)
					header[i], chunk = n, chunk[width:]
				}
				location = append(location[:header[sharedBytes]], chunk[:header[ownBytes]]...)
				chunk = chunk[header[ownBytes]:]
				if wanted(position) && !yield(objstore.Entry{Location: string(location), Object: objstore.Object{
					Size: header[fileSize], Modified: time.Unix(header[seconds], header[nanoseconds]).UTC(), Link: header[isLink] == 1,
				}}) {
					return
				}
			}
		}
	}
}
