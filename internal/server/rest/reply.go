package rest

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/server/reply"
)

var closingBrace = []byte("}")

// reply sends v with a 200.
func (c *call) reply(v any) error {
	reply.JSON(c.w, http.StatusOK, v)
	return nil
}

// done sends a 204 unless there is an error to return.
func (c *call) done(err error) error {
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// replyLoaded sends a table or view unless there is an error to return. The
// metadata goes out as it is cached, neither encoded nor copied.
func (c *call) replyLoaded(loaded catalog.Loaded, err error) error {
	if err != nil {
		return err
	}
	if loaded.Access != nil {
		// With no ETag, since after a 304 the client would go on with the credentials that it has.
		c.w.Header().Set("Cache-Control", "no-store")
	} else if loaded.ETag != "" {
		c.w.Header().Set("Etag", loaded.ETag)
		if c.r.Method == http.MethodGet && matchesETag(c.r.Header.Values("If-None-Match"), loaded.ETag) {
			c.w.WriteHeader(http.StatusNotModified)
			return nil
		}
	}
	head := append(make([]byte, 0, len(loaded.MetadataLocation)+64), '{')
	if loaded.MetadataLocation != "" {
		head = append(head, `"metadata-location":`...)
		head, _ = jsontext.AppendQuote(head, loaded.MetadataLocation) // on bad UTF-8 it still quotes
		head = append(head, ',')
	}
	head = append(appendAccess(head, loaded.Access), `,"metadata":`...)
	admit.Gather(c.w, c.r, loaded.Metadata, func() { reply.Encoded(c.w, http.StatusOK, head, loaded.Metadata, closingBrace) })
	return nil
}

func appendAccess(to []byte, access *catalog.Access) []byte {
	if access == nil {
		return append(to, `"config":{}`...)
	}
	to = append(append(to, `"config":`...), reply.Encode(access.Config)...)
	return append(append(to, `,"storage-credentials":`...), reply.Encode(access.Credentials)...)
}

// matchesETag makes the weak comparison that If-None-Match calls for.
func matchesETag(headers []string, etag string) bool {
	for _, header := range headers {
		for tag := range strings.SplitSeq(header, ",") {
			if tag = strings.TrimSpace(tag); tag == "*" || strings.TrimPrefix(tag, "W/") == etag {
				return true
			}
		}
	}
	return false
}
