// Package faultproxy stands between a client and its server on loopback, records
// the calls, and loses or delays the ones that a test names. It speaks Thrift,
// PostgreSQL's protocol and HTTP.
package faultproxy

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Call is what a client sends before it waits for a reply.
type Call struct {
	// Name is a Thrift method, the text of a SQL statement, or an HTTP method and path. It is
	// empty for a message to PostgreSQL that runs no statement.
	Name string
	// After is the last name before this one on the same connection.
	After string
	// Bytes is the call as it is sent on.
	Bytes []byte

	thrift wire.Message
}

// Action is what befalls a call.
type Action uint8

// The actions.
const (
	// DropRequest hangs up on the client. The server sees nothing.
	DropRequest Action = iota + 1
	// DropReply lets the server finish, then hangs up on the client.
	DropReply
	// DeliverLate hangs up on the client, and keeps the request until [Fault.Deliver].
	DeliverLate
	// Stall keeps the request until [Fault.Deliver], while the client waits.
	Stall
	// Rewrite lets the server finish, then answers with the rule's Body.
	Rewrite
	// Answer answers with the rule's Body. The server sees nothing.
	Answer
	// Relay harms nothing. It is for a rule's Meanwhile.
	Relay
)

// Rule picks calls, and says what befalls them.
type Rule struct {
	Method string          // a call's name, or "" for any
	Match  func(Call) bool // narrows that, if set; it sees one call at a time, in order
	Skip   int             // matching calls to let pass first
	Times  int             // calls to act on: 0 for one, negative for all
	Action Action
	Body   wire.Struct // for Rewrite and Answer, which are for Thrift alone
	// Meanwhile runs, if set, when the server has done its part and the client has yet to hear anything.
	Meanwhile func(Call)
}

func (r Rule) picks(call Call) bool {
	return (r.Method == "" || r.Method == call.Name) && (r.Match == nil || r.Match(call))
}

// Fault is a rule at work.
type Fault struct {
	rule      Rule
	matched   int // guarded by the proxy's mutex
	fired     atomic.Int64
	firstFire chan struct{}
	release   chan struct{}
	kept      sync.WaitGroup
}

// Fired returns how many calls the fault has befallen.
func (f *Fault) Fired() int { return int(f.fired.Load()) }

// Firing is closed when the fault first fires.
func (f *Fault) Firing() <-chan struct{} { return f.firstFire }

// Deliver sends the kept requests on, and waits until the server has answered them. Call it once.
func (f *Fault) Deliver() {
	close(f.release)
	f.kept.Wait()
}

// Proxy relays each connection to one server, until the test ends.
type Proxy struct {
	Addr string // 127.0.0.1:PORT
	URI  string // the protocol's scheme, and Addr

	upstream string
	open     func(client, server net.Conn) protocol

	mu        sync.Mutex
	faults    []*Fault
	calls     []Call
	forgetful bool
}

func start(t testing.TB, scheme, upstream string, open func(client, server net.Conn) protocol) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr := listener.Addr().String()
	p := &Proxy{Addr: addr, URI: scheme + "://" + addr, upstream: upstream, open: open}

	// Not the test's context: clients that are closed in later cleanups still need the proxy.
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.serve(ctx, client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		cancel()
		running.Wait()
	})
	return p
}

// Inject adds a rule. Of those that would act on a call, the oldest does.
func (p *Proxy) Inject(rule Rule) *Fault {
	if rule.Times == 0 {
		rule.Times = 1
	}
	f := &Fault{rule: rule, firstFire: make(chan struct{}), release: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, f)
	return f
}

// Heal removes all rules.
func (p *Proxy) Heal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = nil
}

// Withdraw removes one rule, which will not fire again. What it has kept still waits for [Fault.Deliver].
func (p *Proxy) Withdraw(f *Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = slices.DeleteFunc(p.faults, func(other *Fault) bool { return other == f })
}

// KeepNoHistory stops the recording of calls, for a run that makes millions. It returns p.
func (p *Proxy) KeepNoHistory() *Proxy {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forgetful = true
	return p
}

// History returns every call that has arrived, in order.
func (p *Proxy) History() []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

// admit records a call, and returns the fault that befalls it, if any.
func (p *Proxy) admit(call Call) *Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.forgetful {
		p.calls = append(p.calls, call)
	}
	for _, f := range p.faults {
		if !f.rule.picks(call) {
			continue
		}
		if f.matched++; f.matched <= f.rule.Skip || f.Fired() == f.rule.Times {
			continue
		}
		f.kept.Add(1)
		if f.fired.Add(1) == 1 {
			close(f.firstFire)
		}
		return f
	}
	return nil
}
