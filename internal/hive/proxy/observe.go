package proxy

import (
	"context"
	"errors"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// ownPrefix starts each message that is lakegate's own.
const ownPrefix = "lakegate: "

// citeIfOurs leaves a metastore's words as they are, and our copies of them, since clients match on those.
func citeIfOurs(ctx context.Context, message string) string {
	if strings.HasPrefix(message, ownPrefix) {
		return telemetry.Cite(ctx, message)
	}
	return message
}

// outcome classifies what answer returned. A body may hold the metastore's exception.
func (c *call) outcome(body wire.Encoded, err error) telemetry.Outcome {
	if thrown, ok := errors.AsType[*thrownReply](err); ok {
		body, err = thrown.body, nil
	}
	if err != nil {
		return c.outcomeOfFailure(err)
	}
	switch id, declared := int(body.FirstID()), c.method.Throws(); {
	case id == 0:
		return telemetry.OK
	case id > 0 && id <= len(declared):
		return hive.OutcomeOf(&hive.Exception{Type: declared[id-1]})
	default:
		return telemetry.Invalid
	}
}

func (c *call) outcomeOfFailure(err error) telemetry.Outcome {
	_, unanswered := errors.AsType[*hive.UnansweredError](err)
	switch {
	case unanswered, errs.Is(err, errs.OutcomeUnknown):
		return telemetry.InDoubt
	case c.commits && hive.Threw(err, hive.Meta): // as a stale pointer is refused
		return telemetry.Conflict
	default:
		return hive.OutcomeOf(err)
	}
}
