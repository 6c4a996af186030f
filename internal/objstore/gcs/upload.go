package gcs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"google.golang.org/api/googleapi"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
)

// The statuses of Google's resumable uploads.
const (
	statusIncomplete = 308
	statusCancelled  = 499
)

// BeginUpload implements [objstore.Driver] with a resumable upload.
func (d *Driver) BeginUpload(ctx context.Context, key string) (id string, err error) {
	header := http.Header{"X-Upload-Content-Type": {contentType}}
	reply, err := d.resumable(ctx, http.MethodPost, objstore.Upload{Key: key}, header, nil, http.StatusOK)
	if err != nil {
		return "", err
	}
	// Only the id is kept, so that the token never goes to a host that a reply named.
	if location, err := url.Parse(reply.Get("Location")); err == nil && location.Query().Get("upload_id") != "" {
		return location.Query().Get("upload_id"), nil
	}
	return "", session.Malformed("the reply names no upload")
}

// UploadPart implements [objstore.Driver]. The last part completes the upload.
func (d *Driver) UploadPart(ctx context.Context, upload objstore.Upload, part objstore.Part) (string, error) {
	end := part.Offset + int64(len(part.Data))
	total, want := "*", statusIncomplete
	if part.Last {
		total, want = strconv.FormatInt(end, 10), http.StatusOK
	}
	header := http.Header{"Content-Range": {fmt.Sprintf("bytes %d-%d/%s", part.Offset, end-1, total)}}
	reply, err := d.resumable(ctx, http.MethodPut, upload, header, part.Data, want)
	if err == nil && !part.Last && reply.Get("Range") != fmt.Sprintf("bytes=0-%d", end-1) {
		err = errPartial()
	}
	return "", err
}

// errPartial has the part sent again. GCS skips the bytes that it already has.
func errPartial() error { return session.Malformed("the store kept only some of the part") }

// AbortUpload implements [objstore.Driver].
func (d *Driver) AbortUpload(ctx context.Context, upload objstore.Upload) error {
	_, err := d.resumable(ctx, http.MethodDelete, upload, http.Header{}, nil, statusCancelled)
	if failure, ok := errors.AsType[*objstore.Error](err); ok && (failure.Status == http.StatusNotFound || failure.Status == http.StatusGone) {
		failure.Kind = errs.NotFound
	}
	return err
}

// resumable makes one request of an upload. It takes any 2xx for the status it wants.
func (d *Driver) resumable(
	ctx context.Context, method string, upload objstore.Upload, header http.Header, data []byte, want int,
) (reply http.Header, err error) {
	query := url.Values{"uploadType": {"resumable"}, "name": {upload.Key}}
	if upload.ID != "" {
		query.Set("upload_id", upload.ID)
	}
	address := d.endpoint + "/upload/storage/v1/b/" + url.PathEscape(d.bucket) + "/o?" + query.Encode()
	err = d.source.Do(ctx, func(gcs api) error {
		req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(data))
		if err != nil {
			return err
		}
		req.Header = header
		resp, err := gcs.http.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		switch reply = resp.Header; resp.StatusCode {
		case want:
			return nil
		case statusIncomplete:
			return errPartial()
		default:
			return googleapi.CheckResponse(resp)
		}
	})
	// An upload's id is enough to write to it, and GCS gives it as the request id too.
	if failure, ok := errors.AsType[*objstore.Error](err); ok {
		session.Redact(failure, upload.ID)
	}
	return reply, err
}
