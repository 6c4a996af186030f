package wire

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
)

// spoolAbove is the size from which a list waits on disk instead of in memory,
// where its tree would take many times that, for each call under way.
const spoolAbove = 128 << 10

const listHeaderSize = 5

// Spooled is a long list of structs that lies in a temporary file. So the
// server's reply is taken at full speed, whatever its size and however slowly
// it is passed on. Only [Encode] can write it. The file has no name, and goes
// when the last Spooled that refers to it is collected.
type Spooled struct {
	file *os.File
	size int64
	len  int
}

// Type implements [Value].
func (Spooled) Type() Type { return TypeList }

func (Spooled) appendTo([]byte) []byte { panic("wire: a spooled list is written by Encode") }

func newSpoolFile() (*os.File, error) {
	file, err := os.CreateTemp("", "lakegate-reply-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func (s Spooled) reader() io.Reader { return io.NewSectionReader(s.file, 0, s.size) }

// Map returns the list of what change makes of each item, holding one in memory at a time.
func (s Spooled) Map(change func(Struct) Struct) (Spooled, error) {
	file, err := newSpoolFile()
	if err != nil {
		return Spooled{}, fmt.Errorf("spool a long reply: %w", err)
	}
	mapped := Spooled{file: file, len: s.len}
	in, out := NewReader(s.reader(), Plain, math.MaxInt64), bufio.NewWriterSize(file, chunkSize)
	for range s.len {
		in.buf = in.buf[:0]
		if in.scan(TypeStruct, 1); in.err != nil {
			return Spooled{}, fmt.Errorf("read a spooled reply: %w", in.err)
		}
		item := (&decoder{rest: in.buf}).fields()
		n, _ := out.Write(change(item).appendTo(out.AvailableBuffer())) // Flush reports a failure
		mapped.size += int64(n)
	}
	if err := out.Flush(); err != nil {
		return Spooled{}, fmt.Errorf("spool a long reply: %w", err)
	}
	return mapped, nil
}

// scanSpooling scans a list of structs, and moves its items to a file if they
// prove long. Where no file can be made, they stay in memory.
func (r *Reader) scanSpooling(depth int) {
	r.enter(depth)
	n := r.length()
	r.expect(n)
	r.maySpool = false
	start, tried := len(r.buf), false
	for left := n; left > 0 && r.err == nil; left-- {
		r.scan(TypeStruct, depth+1)
		held := len(r.buf) - start
		if !tried && held > spoolAbove {
			tried = true
			if file, err := newSpoolFile(); err == nil {
				r.spool, r.spoolAt = Spooled{file: file, len: int(n)}, start
			}
		}
		if r.spool.file != nil && (held > spoolAbove || left == 1) {
			if _, err := r.spool.file.Write(r.buf[start:]); err != nil {
				r.fail(fmt.Errorf("spool a long reply: %w", err))
			}
			r.spool.size, r.buf = r.spool.size+int64(held), r.buf[:start]
		}
	}
}
