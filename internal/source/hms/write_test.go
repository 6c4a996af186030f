package hms

import (
	"context"
	"testing"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/hive"
)

func TestOnlyAKnownExceptionIsARefusal(t *testing.T) {
	s := &session{lease: commit.Lease{BeforeSend: func(context.Context) error { return nil }}}
	noSign := func(_ context.Context, failure error) (commit.Outcome, error) { return refuse(failure), nil }
	for thrown, want := range map[hive.Exception]bool{
		{Type: hive.InvalidOperation, Message: "anything"}:                                         true,
		{Type: hive.Meta, Message: "The table has been modified. The parameter value for key ..."}: true,
		{Type: hive.Meta, Message: "javax.jdo.JDODataStoreException: Communications link failure"}: false,
		{Type: hive.Meta}: false,
	} {
		outcome := s.write(t.Context(), func() error { return &thrown }, noSign)
		if _, refused := outcome.(commit.Refused); refused != want {
			t.Errorf("%v ended as %T", &thrown, outcome)
		}
	}
}
