package objstore

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

const (
	partSize = 8 << 20
	// partsPerSize is how many parts are sent before their size doubles, so
	// that S3's 10,000 parts reach its largest object.
	partsPerSize = 1000
	// abortTimeout bounds the cleaning up after an upload, which outlives its context.
	abortTimeout = 30 * time.Second
)

// Upload writes all of content in place of any other object, and holds one
// part of it in memory at a time. A short content takes one request. After a
// failure the parts are discarded, and readers never see some of them.
func (c *Client) Upload(ctx context.Context, location string, content io.Reader) error {
	t, err := c.resolve(location)
	if err != nil {
		return err
	}
	parts := &splitter{content: bufio.NewReader(content)}
	if err := parts.next(); err != nil {
		return err
	}
	if parts.part.Last {
		return c.Put(ctx, location, parts.part.Data)
	}
	upload := Upload{Key: t.key, ID: rand.Text()}
	if t.mount.traits.has(OpBeginUpload) {
		upload.ID, err = fetch(ctx, t, OpBeginUpload, func() (string, error) { return t.driver.BeginUpload(ctx, t.key) })
		if err != nil {
			return err
		}
	}
	err = t.sendParts(ctx, upload, parts)
	if err != nil && t.mount.traits.has(OpAbortUpload) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
		defer cancel()
		return errors.Join(err, t.abort(ctx, upload))
	}
	return err
}

// sendParts sends the current part and all that follow, and completes the upload.
func (t target) sendParts(ctx context.Context, upload Upload, parts *splitter) error {
	var tags []string
	for {
		var tag string
		err := t.do(ctx, OpUploadPart, len(parts.part.Data), func(ctx context.Context) (err error) {
			tag, err = t.driver.UploadPart(ctx, upload, parts.part)
			return err
		})
		if err != nil {
			return err
		}
		if tags = append(tags, tag); parts.part.Last {
			break
		}
		if err := parts.next(); err != nil {
			return err
		}
	}
	if !t.mount.traits.has(OpCompleteUpload) {
		return nil
	}
	return t.do(ctx, OpCompleteUpload, 0, func(ctx context.Context) error { return t.driver.CompleteUpload(ctx, upload, tags) })
}

func (t target) abort(ctx context.Context, upload Upload) error {
	return ignoreAbsence(t.do(ctx, OpAbortUpload, 0, func(ctx context.Context) error { return t.driver.AbortUpload(ctx, upload) }))
}

// splitter cuts a stream into parts.
type splitter struct {
	content *bufio.Reader
	buffer  bytes.Buffer
	part    Part // valid until the next call of next
}

func (s *splitter) next() error {
	s.buffer.Reset()
	_, err := io.CopyN(&s.buffer, s.content, partSize<<(s.part.Number/partsPerSize))
	if err == nil {
		_, err = s.content.Peek(1)
	}
	last := err == io.EOF //nolint:errorlint // a wrapped EOF is a broken source
	if err != nil && !last {
		return fmt.Errorf("reading what is to be uploaded: %w", err)
	}
	s.part = Part{Number: s.part.Number + 1, Offset: s.part.Offset + int64(len(s.part.Data)), Data: s.buffer.Bytes(), Last: last}
	return nil
}

// Uploads returns the unfinished multipart uploads under prefix, or fails with Unsupported.
func (c *Client) Uploads(ctx context.Context, prefix string) ([]Upload, error) {
	t, err := c.resolveFolder(prefix)
	if err != nil {
		return nil, err
	}
	var all []Upload
	var tokens tokenTrail
	for token := ""; ; {
		var next string
		uploads, err := fetch(ctx, t, OpListUploads, func() (uploads []Upload, err error) {
			uploads, next, err = t.driver.ListUploads(ctx, t.key, token)
			return uploads, err
		})
		if err != nil {
			return nil, err
		}
		for _, upload := range uploads {
			if err := t.checkListed(OpListUploads, upload.Key); err != nil {
				return nil, err
			}
		}
		all = append(all, uploads...)
		if token = next; token == "" {
			return all, nil
		}
		if err := tokens.follow(token); err != nil {
			return nil, describe(OpListUploads, prefix, err)
		}
	}
}

// AbortStaleUploads discards the uploads under prefix that are known to have
// begun before a time. It returns those that are gone, and the others' failures.
func (c *Client) AbortStaleUploads(ctx context.Context, prefix string, before time.Time) ([]Upload, error) {
	t, err := c.resolveFolder(prefix)
	if err != nil {
		return nil, err
	}
	uploads, err := c.Uploads(ctx, prefix)
	failures := []error{err}
	var aborted []Upload
	for _, upload := range uploads {
		if upload.Started.IsZero() || !upload.Started.Before(before) {
			continue
		}
		if err := t.child(upload.Key).abort(ctx, upload); err != nil {
			failures = append(failures, err)
		} else {
			aborted = append(aborted, upload)
		}
	}
	return aborted, errors.Join(failures...)
}

func ignoreAbsence(err error) error {
	if errs.Is(err, errs.NotFound) {
		return nil
	}
	return err
}
