package rest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
)

// readKey passes a write's Idempotency-Key on to the catalog.
func (c *call) readKey() error {
	values := c.r.Header["Idempotency-Key"]
	if len(values) == 0 || c.r.Method != http.MethodPost && c.r.Method != http.MethodDelete {
		return nil
	}
	key, err := uuid.Parse(values[0])
	if err != nil || len(values) > 1 || len(values[0]) != len(key.String()) {
		return errs.Invalid.Errorf("Idempotency-Key: want one UUID, got %q", values)
	}
	query, err := c.query()
	if err != nil {
		return err
	}

	// A client that encodes its retry afresh may order or space the JSON differently.
	// Numbers stay as they are: canonical ones would round a snapshot id.
	body := jsontext.Value(c.body).Clone()
	_ = body.Format(jsontext.ReorderRawObjects(true)) // what is not JSON is refused by the handler
	digest := sha256.New()
	fmt.Fprintf(digest, "%q\n", []string{c.r.Pattern, c.r.PathValue("prefix"), c.id.Key(), query.Encode()})
	if caller := auth.RequestOf(c.ctx()).Caller.Name; caller != auth.Anonymous {
		fmt.Fprintf(digest, "%q\n", caller)
	}
	digest.Write(body)

	c.r = c.r.WithContext(catalog.WithKey(c.ctx(), catalog.Key{ID: key.String(), Digest: hex.EncodeToString(digest.Sum(nil))}))
	return nil
}
