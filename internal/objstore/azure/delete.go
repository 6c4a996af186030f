package azure

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/session"
)

// Delete implements [objstore.Driver].
func (d *Driver) Delete(ctx context.Context, key string) error {
	return d.onBlob(ctx, key, func(b *blockblob.Client) error {
		_, err := b.Delete(ctx, nil)
		return err
	})
}

// DeleteBatch implements [objstore.Driver]. A key counts as deleted only if the
// reply says so.
func (d *Driver) DeleteBatch(ctx context.Context, keys []string) (map[string]error, error) {
	failed := map[string]error{}
	var sent []string
	for _, key := range keys {
		if failed[key] = checkKey(key); failed[key] == nil {
			failed[key] = session.Malformed("the reply to the batch says nothing of this key")
			sent = append(sent, key)
		}
	}
	if len(sent) == 0 {
		return failed, nil
	}
	err := d.source.DoBatch(ctx, func(c api, classify func(error) error) error {
		items, err := submit(ctx, c.Client, sent)
		for _, item := range items {
			switch {
			case item.ContentID == nil:
			case item.Error == nil:
				delete(failed, sent[*item.ContentID])
			default:
				failed[sent[*item.ContentID]] = classify(item.Error)
			}
		}
		return err
	})
	if err == nil {
		return failed, nil
	}
	// A credential that is scoped to a directory may delete, but not send a batch.
	if failure, ok := errors.AsType[*objstore.Error](err); ok && failure.Status == http.StatusForbidden && failure.Renew == nil {
		failure.Kind = errs.Unsupported
	}
	return nil, err
}

func submit(ctx context.Context, c *container.Client, keys []string) (items []*container.BatchResponseItem, err error) {
	batch, err := c.NewBatchBuilder()
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if err := batch.Delete(key, nil); err != nil {
			return nil, err
		}
	}
	defer func() {
		if recover() != nil { // the SDK indexes its requests by whatever Content-ID the reply gives
			err = session.Malformed("the reply to the batch names a request that was not in it")
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // the SDK never closes this reply, and need not read it to its end
	reply, err := c.SubmitBatch(ctx, batch, nil)
	if err != nil {
		return nil, refusalWithin(err)
	}
	return reply.Responses, nil
}

// refusalWithin recovers the refusal of a whole batch that came as the only part
// of a 202, which the SDK gives as plain text. It returns any other error as it is.
func refusalWithin(err error) error {
	resp, parseErr := http.ReadResponse(bufio.NewReader(strings.NewReader(err.Error())), nil)
	if parseErr != nil {
		return err
	}
	defer resp.Body.Close()
	return runtime.NewResponseError(resp)
}
