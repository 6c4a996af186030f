package manifest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/lakegate/lakegate/internal/errs"
)

const (
	newestFormat = 3
	bufferSize   = 64 << 10
	maxBlockSize = 128 << 20 // some writers put a whole manifest in one
	avroMagic    = "Obj\x01"
)

// Other sorts of file that may stand where a manifest is expected, by their first bytes.
var foreignMagic = map[string]string{"AGS1": "encrypted", "PARE": "encrypted", "PAR1": "Parquet, not Avro"}

// A record is what is wanted of each record in a file.
type record interface {
	fields() fields
	reset() // to what absent and null fields mean
}

// decode reads each record of an Avro file into one place, and calls yield. It
// returns the file's length.
func decode(r io.Reader, into record, yield func() error) (length int64, err error) {
	src := &source{Reader: r}
	file := &container{in: bufio.NewReaderSize(src, bufferSize)}
	if err := file.readHeader(); err != nil {
		return 0, src.blame(err)
	}
	if format, _ := strconv.Atoi(file.header["format-version"]); format > newestFormat {
		return 0, errs.Unsupported.Errorf("it is of format %d, and the newest known is %d", format, newestFormat)
	}
	readRecord, err := compile(file.header["avro.schema"], into.fields())
	if err != nil {
		return 0, src.blame(err)
	}
	codec, err := newCodec(file.header["avro.codec"])
	if err != nil {
		return 0, err
	}
	defer codec.Close()

	for file.more() {
		records, block, err := file.readBlock(codec)
		if err != nil {
			return 0, src.blame(err)
		}
		c := &cursor{data: block}
		for range c.count(records) {
			into.reset()
			if readRecord(c); c.failed {
				break
			}
			if err := yield(); err != nil {
				return 0, err
			}
		}
		if c.failed || c.at != len(block) {
			return 0, src.blame(errors.New("a block does not hold the records that it declares"))
		}
	}
	return src.length, src.failure
}

// A container is an Avro file: a header, and then blocks of records.
type container struct {
	in      *bufio.Reader
	header  map[string]string
	marker  [16]byte // it ends the header and each block
	scratch bytes.Buffer
}

func (f *container) readHeader() error {
	var magic [len(avroMagic)]byte
	if _, err := io.ReadFull(f.in, magic[:]); err != nil {
		return err
	} else if what, ok := foreignMagic[string(magic[:])]; ok {
		return errs.Unsupported.Errorf("it is %s", what)
	} else if string(magic[:]) != avroMagic {
		return errors.New("it is not Avro")
	}
	f.header = map[string]string{}
	for {
		pairs, err := binary.ReadVarint(f.in)
		if pairs < 0 && err == nil { // then their size follows
			pairs = -pairs
			_, err = binary.ReadVarint(f.in)
		}
		if err != nil {
			return err
		} else if pairs == 0 {
			_, err := io.ReadFull(f.in, f.marker[:])
			return err
		}
		for range pairs {
			if err := f.readPair(); err != nil {
				return err
			}
		}
	}
}

func (f *container) readPair() error {
	key, err := f.readSized()
	if err != nil {
		return err
	}
	name := string(key)
	value, err := f.readSized()
	f.header[name] = string(value)
	return err
}

func (f *container) more() bool {
	_, err := f.in.Peek(1)
	return err == nil
}

// readBlock returns how many records the next block declares, and their bytes.
func (f *container) readBlock(codec codec) (records int64, block []byte, err error) {
	if records, err = binary.ReadVarint(f.in); err != nil {
		return 0, nil, err
	}
	if block, err = f.readSized(); err != nil {
		return 0, nil, err
	}
	var marker [len(f.marker)]byte
	if _, err := io.ReadFull(f.in, marker[:]); err != nil {
		return 0, nil, err
	} else if marker != f.marker {
		return 0, nil, errors.New("a block does not end where it should")
	}
	block, err = codec.DecompressBounded(block, maxBlockSize)
	return records, block, err
}

// readSized returns bytes that are valid until the next call. It takes memory as they arrive.
func (f *container) readSized() ([]byte, error) {
	size, err := binary.ReadVarint(f.in)
	if err != nil {
		return nil, err
	} else if size < 0 || size > maxBlockSize {
		return nil, fmt.Errorf("a part of it claims to be %d bytes long", size)
	}
	f.scratch.Reset()
	_, err = io.CopyN(&f.scratch, f.in, size)
	return f.scratch.Bytes(), err
}

// A source tells a failure to read from damage to what was read.
type source struct {
	io.Reader
	length  int64
	failure error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.length += int64(n)
	if err != nil && err != io.EOF { // an error that wraps EOF is a broken connection
		s.failure = err
	}
	return n, err
}

func (s *source) blame(err error) error {
	switch {
	case s.failure != nil:
		return s.failure
	case errs.Is(err, errs.Unsupported):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errs.Corrupt.Errorf("it is damaged: it ends too soon")
	}
	return errs.Corrupt.Errorf("it is damaged: %w", err)
}
