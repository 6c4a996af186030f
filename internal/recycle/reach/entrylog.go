package reach

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"github.com/klauspost/compress/huff0"

	"github.com/lakegate/lakegate/internal/objstore"
)

const chunkSize = 64 << 10

// An entryLog is a list of entries that is compact, holds nothing for the
// garbage collector to follow, and is never copied to grow. Each is a header,
// and then what its location does not share with the one before.
type entryLog struct {
	full []chunk
	open []byte
	last string // the location
}

// A chunk is some entries. Names are mostly hexadecimal, so Huffman coding nearly halves them.
type chunk struct {
	data   []byte
	length int // of the entries if data is coded, and otherwise 0
}

func pack(entries []byte) chunk {
	coded, _, err := huff0.Compress4X(entries, nil)
	if err != nil { // it would not be smaller
		return chunk{data: bytes.Clone(entries)}
	}
	return chunk{bytes.Clone(coded), len(entries)}
}

func (c chunk) unpack() []byte {
	if c.length == 0 {
		return c.data
	}
	table, entries, err := huff0.ReadTable(c.data, nil)
	if err == nil {
		entries, err = table.Decoder().Decompress4X(make([]byte, 0, c.length), entries)
	}
	if err != nil {
		panic(err) // pack wrote it
	}
	return entries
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
	if len(l.open) >= chunkSize {
		l.full, l.open = append(l.full, pack(l.open)), l.open[:0]
	}
	for _, n := range header {
		l.open = binary.AppendVarint(l.open, n)
	}
	l.open = append(l.open, own...)
	l.last = e.Location
}

// where yields the entries whose positions are wanted, with their location,
// size, time and whether they are links.
func (l *entryLog) where(wanted func(position int) bool) iter.Seq[objstore.Entry] {
	return func(yield func(objstore.Entry) bool) {
		var location []byte
		position := 0
		for _, c := range append(slices.Clip(l.full), chunk{data: l.open}) {
			for rest := c.unpack(); len(rest) > 0; position++ {
				var header [headerLength]int64
				for i := range header {
					n, width := binary.Varint(rest)
					header[i], rest = n, rest[width:]
				}
				location = append(location[:header[sharedBytes]], rest[:header[ownBytes]]...)
				rest = rest[header[ownBytes]:]
				if wanted(position) && !yield(objstore.Entry{Location: string(location), Object: objstore.Object{
					Size: header[fileSize], Modified: time.Unix(header[seconds], header[nanoseconds]).UTC(), Link: header[isLink] == 1,
				}}) {
					return
				}
			}
		}
	}
}
