package recycle

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// A header is what writers put at the start of a metadata file. It spares reading all of a table's past.
type header struct {
	file           string
	gone           bool
	uuid, location string // empty if the file does not say
	view           bool
	updatedMS      int64
}

func (r *Recycler) readHeaders(ctx context.Context, files []string) ([]header, error) {
	const readers = 16
	headers := make([]header, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, file := range files {
		group.Go(func() (err error) {
			headers[i], err = r.readHeader(ctx, file)
			return err
		})
	}
	return headers, group.Wait()
}

// readHeader fails only if storage does.
func (r *Recycler) readHeader(ctx context.Context, file string) (header, error) {
	stored, err := r.Files.Open(ctx, file, objstore.Span{})
	if errs.Is(err, errs.NotFound) {
		return header{file: file, gone: true}, nil
	} else if err != nil {
		return header{}, err
	}
	defer stored.Close()

	h := header{file: file}
	err = h.decode(stored, r.MaxMetadataSize)
	if _, ok := errors.AsType[*objstore.Error](err); ok {
		return header{}, err
	}
	return h, context.Cause(ctx)
}

func (h *header) decode(stored io.Reader, limit int64) (err error) {
	buffered := bufio.NewReader(stored)
	var text io.Reader = buffered
	if magic, err := buffered.Peek(2); err != nil {
		return err
	} else if string(magic) == "\x1f\x8b" {
		if text, err = gzip.NewReader(buffered); err != nil {
			return err
		}
	}
	dec := jsontext.NewDecoder(io.LimitReader(text, limit), jsontext.AllowInvalidUTF8(true))
	fields := map[string]any{"table-uuid": &h.uuid, "view-uuid": &h.uuid, "location": &h.location, "last-updated-ms": &h.updatedMS}
	_, err = dec.ReadToken()
	for err == nil && (h.uuid == "" || h.location == "" || h.updatedMS == 0 && !h.view) {
		var name string
		if err := json.UnmarshalDecode(dec, &name); err != nil {
			return err
		}
		if h.view = h.view || name == "view-uuid"; fields[name] != nil {
			err = json.UnmarshalDecode(dec, fields[name])
		} else {
			err = dec.SkipValue()
		}
	}
	return err
}
