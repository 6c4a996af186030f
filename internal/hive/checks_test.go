package hive_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantUnavailable(t *testing.T, err error, texts ...string) {
	t.Helper()
	if !errs.Is(err, errs.Unavailable) {
		t.Fatalf("got %v, want it unavailable", err)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q does not say %q", err, text)
		}
	}
}

// ending names the way in which a write failed.
func ending(err error) string {
	var endings []string
	if _, ok := errors.AsType[*hive.NotSentError](err); ok {
		endings = append(endings, "not sent")
	}
	if e, ok := errors.AsType[*hive.Exception](err); ok {
		endings = append(endings, string(e.Type))
	}
	if _, ok := errors.AsType[*hive.UnansweredError](err); ok {
		endings = append(endings, "unanswered")
	}
	return strings.Join(endings, " and ")
}

var orders = hive.TableName{Database: "db", Table: "orders"}
