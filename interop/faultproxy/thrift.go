package faultproxy

import (
	"net"
	"testing"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Start starts a proxy to the Thrift server at upstream, a host:port.
func Start(t testing.TB, upstream string, transport wire.Transport) *Proxy {
	t.Helper()
	const maxSize = 256 << 20
	return start(t, "thrift", upstream, func(client, server net.Conn) protocol {
		return thrift{transport, wire.NewReader(client, transport, maxSize), wire.NewReader(server, transport, maxSize)}
	})
}

// Calls is the History of a Thrift proxy, decoded.
func (p *Proxy) Calls() []wire.Message {
	var messages []wire.Message
	for _, call := range p.History() {
		messages = append(messages, call.thrift)
	}
	return messages
}

type thrift struct {
	transport      wire.Transport
	calls, replies *wire.Reader
}

func (t thrift) readCall() (Call, error) {
	m, err := t.calls.Read()
	return Call{Name: m.Name, Bytes: m.Append(nil, t.transport), thrift: m}, err
}

func (t thrift) readReply() ([]byte, error) {
	m, err := t.replies.Read()
	return m.Append(nil, t.transport), err
}

func (t thrift) forge(call Call, body wire.Struct) []byte {
	return wire.Message{Name: call.Name, Kind: wire.Reply, Seq: call.thrift.Seq, Body: body}.Append(nil, t.transport)
}
