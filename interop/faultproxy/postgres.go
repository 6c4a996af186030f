package faultproxy

import (
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// StartPostgres starts a proxy to the PostgreSQL server at upstream, a host:port. Clients must need
// neither TLS nor a password.
func StartPostgres(t testing.TB, upstream string) *Proxy {
	t.Helper()
	return start(t, "postgres", upstream, openPostgres)
}

func openPostgres(client, server net.Conn) protocol {
	return &postgres{
		calls:    pgproto3.NewBackend(client, nil),
		replies:  pgproto3.NewFrontend(server, nil),
		prepared: map[string]string{},
	}
}

type postgres struct {
	calls    *pgproto3.Backend
	replies  *pgproto3.Frontend
	started  bool
	prepared map[string]string // a statement's name to its text
}

func (p *postgres) readCall() (call Call, err error) {
	receive := p.calls.Receive
	if !p.started {
		p.started, receive = true, p.calls.ReceiveStartupMessage
	}
	var statements []string
	for whole := false; !whole; {
		m, err := receive()
		if err == nil {
			call.Bytes, err = m.Encode(call.Bytes)
		}
		if err != nil {
			return Call{}, err
		}
		switch m := m.(type) {
		case *pgproto3.Parse:
			p.prepared[m.Name] = m.Query
		case *pgproto3.Bind:
			statements = append(statements, p.prepared[m.PreparedStatement])
		case *pgproto3.Query:
			statements, whole = append(statements, m.String), true
		case *pgproto3.Describe, *pgproto3.Execute, *pgproto3.Close:
		default:
			whole = true
		}
	}
	call.Name = strings.Join(strings.Fields(strings.Join(statements, "; ")), " ")
	return call, nil
}

func (p *postgres) readReply() (reply []byte, err error) {
	for {
		m, err := p.replies.Receive()
		if err == nil {
			reply, err = m.Encode(reply)
		}
		if err != nil || endsReply(m) {
			return reply, err
		}
	}
}

func endsReply(m pgproto3.BackendMessage) bool {
	switch m := m.(type) {
	case *pgproto3.ReadyForQuery:
		return true
	case *pgproto3.ErrorResponse:
		return m.Severity == "FATAL" // after which the server only hangs up
	default:
		return false
	}
}
