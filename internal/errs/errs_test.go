package errs

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestOnlyTheOutermostKindCounts(t *testing.T) {
	err := fmt.Errorf("load: %w", Unavailable.Errorf("the store: %w", NotFound.Errorf("a key: %w", io.EOF)))
	if !Is(err, Unavailable) || Is(err, NotFound) || !errors.Is(err, io.EOF) || err.Error() != "load: the store: a key: EOF" {
		t.Errorf("%q is of kind %s", err, KindOf(err))
	}
	if !Is(io.EOF, Internal) || Is(nil, Internal) {
		t.Error("an unclassified error must be Internal, and nil of no kind")
	}
}
