package manifest

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/twmb/avro/ocf"

	"github.com/lakegate/lakegate/internal/errs"
)

// A codec decompresses blocks. What it returns is valid until the next call.
type codec interface {
	ocf.BoundedDecompressor
	io.Closer
}

func newCodec(name string) (codec, error) {
	switch name {
	case "", "null":
		return uncompressed{}, nil
	case "deflate":
		return inflaters.Get().(*inflater), nil
	case "snappy":
		return ocf.SnappyCodec().(codec), nil
	case "zstandard":
		return ocf.MustZstdCodec(nil, nil).(codec), nil
	}
	return nil, errs.Unsupported.Errorf("it is compressed with the unknown codec %.32q", name)
}

type uncompressed struct{}

func (uncompressed) DecompressBounded(block []byte, _ int64) ([]byte, error) { return block, nil }
func (uncompressed) Close() error                                            { return nil }

// An inflater is the codec that nearly every manifest uses. The Avro library's
// allocates a decompressor and a buffer for each block.
type inflater struct {
	flate io.ReadCloser
	in    bytes.Reader
	out   bytes.Buffer
}

var inflaters = sync.Pool{New: func() any { return &inflater{flate: flate.NewReader(nil)} }}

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

func (z *inflater) Close() error {
	inflaters.Put(z)
	return nil
}
