package manifest

import (
	"bufio"
	"errors"
	"io"
	"strconv"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/lakegate/lakegate/internal/errs"
)

const (
	newestFormat = 3
	bufferSize   = 64 << 10
)

// Other sorts of file that may stand where a manifest is expected, by their first bytes.
var foreignMagic = map[string]string{"AGS1": "encrypted", "PARE": "encrypted", "PAR1": "Parquet, not Avro"}

// decode calls yield with each record of an Avro file, and returns the file's length.
func decode[R any](r io.Reader, yield func(*R) error) (length int64, err error) {
	src := &source{Reader: r}
	buffered := bufio.NewReaderSize(src, bufferSize)
	if magic, _ := buffered.Peek(4); foreignMagic[string(magic)] != "" {
		return 0, errs.Unsupported.Errorf("it is %s", foreignMagic[string(magic)])
	}
	records, err := ocf.NewReader(buffered,
		ocf.WithCodec(newInflater()),
		ocf.WithSchemaOpts(avro.WithLaxNames(nil)), // partition fields are named after columns
		ocf.WithDecodeOpts(avro.SkipUnknown()))
	if err != nil {
		return 0, src.blame(err)
	}
	defer records.Close()
	if format, _ := strconv.Atoi(string(records.Metadata()["format-version"])); format > newestFormat {
		return 0, errs.Unsupported.Errorf("it is of format %d, and the newest known is %d", format, newestFormat)
	}
	var record, blank R
	for {
		record = blank
		if err := records.Decode(&record); errors.Is(err, io.EOF) {
			return src.length, src.failure
		} else if err != nil {
			return 0, src.blame(err)
		}
		if err := yield(&record); err != nil {
			return 0, err
		}
	}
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
	if err != nil && err != io.EOF { //nolint:errorlint // an error that wraps EOF is a broken connection
		s.failure = err
	}
	return n, err
}

func (s *source) blame(err error) error {
	if s.failure != nil {
		return s.failure
	}
	return errs.Corrupt.Errorf("it is damaged: %w", err)
}
