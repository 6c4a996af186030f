package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/twmb/avro/ocf"
)

// An inflater is the deflate codec, which nearly every manifest uses. The
// library's own allocates a decompressor and a buffer for each block.
type inflater struct {
	flate io.ReadCloser
	in    bytes.Reader
	out   bytes.Buffer
}

var (
	_ ocf.BoundedDecompressor = (*inflater)(nil)

	inflaters = sync.Pool{New: func() any { return &inflater{flate: flate.NewReader(nil)} }}
)

func newInflater() *inflater { return inflaters.Get().(*inflater) }

func (*inflater) Name() string { return "deflate" }

func (*inflater) Compress([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func (z *inflater) Decompress(block []byte) ([]byte, error) {
	return z.DecompressBounded(block, math.MaxInt32)
}

// DecompressBounded returns bytes that are valid until the next call.
func (z *inflater) DecompressBounded(block []byte, limit int64) ([]byte, error) {
	z.in.Reset(block)
	z.out.Reset()
	if err := z.flate.(flate.Resetter).Reset(&z.in, nil); err != nil {
		return nil, err
	}
	n, err := z.out.ReadFrom(io.LimitReader(z.flate, limit+1))
	if n > limit {
		return nil, fmt.Errorf("a block inflates to more than %d bytes", limit)
	}
	return z.out.Bytes(), err
}

// Close is called once, by the reader that z was given to.
func (z *inflater) Close() error {
	inflaters.Put(z)
	return nil
}
