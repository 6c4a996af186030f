package sim

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

var (
	errNotSent    = errs.Unavailable.Errorf("the source cannot be reached")
	errUnanswered = errs.Unavailable.Errorf("the source did not answer")
)

// A message is one request to the source.
type message struct {
	subject any
	// risk is one in how many meet each fault.
	risk int
	// arrive is what the source does with it. A late one's sender has stopped waiting.
	arrive func(late bool)
}

const (
	writeRisk = 9
	otherRisk = 150
)

// ask sends a message that is not a write.
func (p *process) ask(ctx context.Context, subject string, arrive func()) error {
	return p.call(ctx, message{subject: subject, risk: otherRisk, arrive: func(bool) { arrive() }})
}

// call sends m. After errUnanswered it may have arrived, or may yet; after errNotSent it never will.
func (p *process) call(ctx context.Context, m message) error {
	a := actorOf(ctx)
	a.step()
	if p.mayStop(a, 4*m.risk) != nil || ctx.Err() != nil || p.source.active() {
		return errNotSent
	}

	switch {
	case p.strikes(a, m.risk, requestDropped, m.subject):
	case p.strikes(a, m.risk, requestDelayed, m.subject):
		p.spawn(func(a *actor) {
			a.sleep(a.upTo([]time.Duration{settleTimeout / 10, 2 * settleTimeout, 3 * leaseTerm}[a.IntN(3)]))
			m.arrive(true)
		})
	case p.strikes(a, m.risk, replyDropped, m.subject):
		m.arrive(false)
	default:
		m.arrive(false)
		if p.step(a) != nil {
			return errUnanswered
		}
		return nil
	}

	// Troubles come together, and it is while a write is in doubt that they matter.
	if p.strikes(a, 5, sourceDown, m.subject) {
		p.source.begin(a.upTo(2 * settleTimeout))
	}
	a.step()
	_ = p.mayStop(a, 8)
	return errUnanswered
}
