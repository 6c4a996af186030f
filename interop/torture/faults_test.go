//go:build interop

package torture

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lakegate/lakegate/interop/faultproxy"
)

// The faults that are not a wire's or a token's.
const (
	lakegateKilled  = "lakegate: killed"
	lakegateHungUp  = "lakegate: reloaded"
	postgresKilled  = "PostgreSQL: killed"
	metastoreKilled = "metastore: killed"
	eventsPruned    = "metastore: unread events pruned"
)

var mishaps = map[faultproxy.Action]string{
	faultproxy.DropRequest: "request lost", faultproxy.DropReply: "reply lost", faultproxy.DeliverLate: "request late",
}

// link is a wire on which faults befall calls.
type link struct {
	peer    string
	proxy   *faultproxy.Proxy
	write   []string // a call decides a write if its name holds one of these
	spacing int      // the mean number of writes between two faults
	// fenced says that no request can do harm by being late. Where one can, the promise has an exception.
	fenced bool
}

var (
	httpWrite     = []string{"POST ", "PUT ", "DELETE "}
	postgresWrite = []string{"commit", "COMMIT", "UPDATE objects"}
	thriftWrite   = []string{"alter_table", "create_table", "drop_table"}
)

func (r *replica) links() []link {
	links := []link{
		{"PostgreSQL", r.state, postgresWrite, 150, true},
		{"upstream", r.upstream, httpWrite, 10, true},
		{"S3", r.s3, httpWrite, 8, true},
	}
	for m, proxy := range r.metastores {
		links = append(links, link{m.catalog, proxy, thriftWrite, 8, m.conditional})
	}
	slices.SortFunc(links, func(a, b link) int { return strings.Compare(a.peer, b.peer) })
	return links
}

func (l link) isWrite(call faultproxy.Call) bool {
	return slices.ContainsFunc(l.write, func(part string) bool { return strings.Contains(call.Name, part) })
}

// unleash starts every kind of fault. Each comes early once, and from then on at random.
func (s *site) unleash(c *crew) {
	s.faults.add(clientTokenExpired, 0)
	for _, r := range s.replicas() {
		for _, l := range append(r.links(), link{"client", r.front, httpWrite, 120, true}) {
			s.harass(c, r, l)
		}
	}
	var turn sync.Mutex // lakegate does not start without its database, and takes no signal while it starts
	inTurn := func(fault func(context.Context, *rand.Rand)) func(context.Context, *rand.Rand) {
		return func(ctx context.Context, r *rand.Rand) {
			turn.Lock()
			defer turn.Unlock()
			fault(ctx, r)
		}
	}
	for _, f := range []struct {
		kind    string
		spacing int // in commits
		cause   func(context.Context, *rand.Rand)
	}{
		{upstreamTokenExpired, 500, func(context.Context, *rand.Rand) { s.tokens.expire() }},
		{renewedTokenRejected, 2000, func(context.Context, *rand.Rand) { s.tokens.expireTwice() }},
		{eventsPruned, 300, s.pruneEvents},
		{lakegateKilled, 700, inTurn(s.killVictim)},
		{lakegateHungUp, 1000, inTurn(s.reload)},
		{postgresKilled, 6000, inTurn(s.killPostgres)},
		{metastoreKilled, 12000, s.killMetastore},
	} {
		s.faults.add(f.kind, 0)
		c.repeat(f.kind, func(ctx context.Context, r *rand.Rand) {
			if s.await(ctx, r, f.spacing, s.faults.of(f.kind) == 0) {
				f.cause(ctx, r)
			}
		})
	}
}

// harass loses and delays calls on one wire: mostly the one that decides a write, and otherwise any.
func (s *site) harass(c *crew, r *replica, l link) {
	actions := slices.Sorted(maps.Keys(mishaps))
	for _, action := range actions {
		s.faults.add(l.peer+": "+mishaps[action], 0)
	}
	spacing := 0
	c.repeat(r.name+l.peer, func(ctx context.Context, dice *rand.Rand) {
		for _, i := range dice.Perm(len(actions)) {
			anyCall := dice.IntN(3) == 0
			rule := faultproxy.Rule{Action: actions[i], Skip: dice.IntN(2*spacing + 1), Match: func(call faultproxy.Call) bool {
				return !r.starting.Load() && (anyCall || l.isWrite(call))
			}}
			delay := about(dice, 50*time.Millisecond)
			if l.fenced && dice.IntN(20) == 0 {
				delay = settleTimeout + about(dice, time.Second)
			}
			if strike(ctx, l.proxy, rule, func() {
				if rule.Action == faultproxy.DeliverLate {
					pause(ctx, delay)
				}
			}) {
				s.faults.add(l.peer+": "+mishaps[rule.Action], 1)
			}
		}
		spacing = l.spacing
	})
}

// strike waits for a rule to fire, runs then, and lets any kept request go on. It reports whether the rule fired.
func strike(ctx context.Context, proxy *faultproxy.Proxy, rule faultproxy.Rule, then func()) bool {
	fault := proxy.Inject(rule)
	defer fault.Deliver()
	select {
	case <-fault.Firing():
	case <-ctx.Done():
	}
	if proxy.Withdraw(fault); fault.Fired() == 0 {
		return false
	}
	then()
	return true
}

// killVictim kills a replica while one of its writes is on the way, if one comes soon, and starts it again.
func (s *site) killVictim(ctx context.Context, r *rand.Rand) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	victim, l := s.victim, pick(r, s.victim.links())
	kill := func() {
		s.check(honestFailure, victim.Running(), "%s ended by itself", victim.name)
		victim.starting.Store(true)
		victim.Kill()
	}
	if !strike(ctx, l.proxy, faultproxy.Rule{Match: l.isWrite, Action: faultproxy.Stall}, kill) {
		kill()
	}
	s.faults.add(lakegateKilled, 1)
	victim.Start()
	victim.starting.Store(false)
}

func (s *site) killPostgres(context.Context, *rand.Rand) {
	s.state.Kill()
	s.faults.add(postgresKilled, 1)
	s.state.Start()
}

func (s *site) killMetastore(_ context.Context, r *rand.Rand) {
	m := pick(r, s.metastores)
	m.Kill()
	s.faults.add(metastoreKilled, 1)
	m.Start()
}

// pruneEvents holds up a replica's request for new events, commits around it to a table that it has just served, and
// empties the event log. Then it asks for the table again. Any of those calls may meet another fault, and fail.
func (s *site) pruneEvents(ctx context.Context, r *rand.Rand) {
	m := pick(r, s.metastores)
	db, err := pgx.Connect(context.Background(), m.database)
	if err != nil {
		s.t.Error(err)
		return
	}
	defer db.Close(context.Background())
	i, src := r.IntN(len(s.replicas())), m.source
	tb := pick(r, src.live())
	_, _, _ = tb.read(src.doors[i])
	defer func() { _, _, _ = tb.read(src.doors[i]) }()
	rule := faultproxy.Rule{Method: "get_next_notification", Action: faultproxy.Stall}
	strike(ctx, s.replicas()[i].metastores[m], rule, func() {
		committed := src.write(r, m.around, src.witness, tb) == nil
		tag, err := db.Exec(context.Background(), `DELETE FROM "NOTIFICATION_LOG"`)
		if err != nil {
			s.t.Error(err)
		} else if committed && tag.RowsAffected() > 0 {
			s.faults.add(eventsPruned, 1)
		}
	})
}

// reload changes a replica's configuration, and waits until it has taken that up or has failed to.
func (s *site) reload(_ context.Context, dice *rand.Rand) {
	r := pick(dice, s.replicas())
	const applied, failed = `lakegate_reloads_total{result="applied"}`, `lakegate_reloads_total{result="failed"}`
	before, err := r.metrics()
	if err != nil {
		return
	}
	r.edition++
	if err := r.configure(); err != nil {
		s.t.Error(err)
	}
	r.HangUp()
	s.insist("reload "+r.name, func() error {
		switch now, err := r.metrics(); {
		case err != nil:
			return err
		case now[applied] > before[applied]:
			s.faults.add(lakegateHungUp, 1)
		case now[failed] > before[failed]: // A fault on a wire can do that.
			r.edition--
			return r.configure()
		default:
			return fmt.Errorf("%s is still %v", applied, now[applied])
		}
		return nil
	})
}
