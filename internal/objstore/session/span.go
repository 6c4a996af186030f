package session

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

// Range returns the Range header that asks for span, or "" for a whole object.
func Range(span objstore.Span) string {
	switch {
	case span.Length > 0:
		return fmt.Sprintf("bytes=%d-%d", span.Offset, span.Offset+span.Length-1)
	case span.Offset > 0:
		return fmt.Sprintf("bytes=%d-", span.Offset)
	default:
		return ""
	}
}

// WholeSize returns the size of the object that a reply holds a span of, or -1
// if it does not say. It fails if the reply starts elsewhere than the span does.
func WholeSize(span objstore.Span, contentRange string, contentLength int64) (int64, error) {
	if span == (objstore.Span{}) {
		return contentLength, nil
	}
	rest, ok := strings.CutPrefix(contentRange, "bytes "+strconv.FormatInt(span.Offset, 10)+"-")
	if !ok {
		return 0, Malformed("the store ignored the range of bytes that was asked for")
	}
	_, total, _ := strings.Cut(rest, "/")
	if size, err := strconv.ParseInt(total, 10, 64); err == nil {
		return size, nil
	}
	return -1, nil
}
