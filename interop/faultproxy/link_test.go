package faultproxy

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

const request = "GET / HTTP/1.1\r\nHost: server\r\n\r\n"

// connect returns the far ends of a link. They have no buffers, so a reply stays in the proxy until it is read.
func connect(t *testing.T, p *Proxy) (client, server net.Conn) {
	client, front := net.Pipe()
	back, server := net.Pipe()
	go func() {
		defer front.Close()
		p.relay(t.Context(), front, back)
	}()
	t.Cleanup(func() { client.Close() })
	return client, server
}

func say(t *testing.T, to net.Conn, text string) {
	t.Helper()
	if _, err := io.WriteString(to, text); err != nil {
		t.Fatal(err)
	}
}

// hangUp closes the server, lets the proxy do all that it can, and only then has the client read to the end.
func hangUp(t *testing.T, client, server net.Conn, wantHeard string) {
	t.Helper()
	_ = client.SetReadDeadline(time.Now().Add(time.Minute)) // A pipe that is open takes any deadline.
	server.Close()
	synctest.Wait()
	if heard, err := io.ReadAll(client); string(heard) != wantHeard || err != nil {
		t.Errorf("the client heard %q, %v; want %q, and then a hang-up", heard, err, wantHeard)
	}
}

func encode(t *testing.T, m pgproto3.Message) string {
	t.Helper()
	text, err := m.Encode(nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheLastReplyComesBeforeTheHangUp(t *testing.T) {
	for name, tt := range map[string]struct {
		open        func(client, server net.Conn) protocol
		call, reply string
	}{
		"HTTP": {openHTTP, request, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"},
		"PostgreSQL": {
			openPostgres,
			encode(t, &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersionNumber, Parameters: map[string]string{"user": "gate"}}),
			encode(t, &pgproto3.ErrorResponse{Severity: "FATAL", Code: "57P03", Message: "the database system is starting up"}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, server := connect(t, &Proxy{open: tt.open})
				say(t, client, tt.call)
				if _, err := io.ReadFull(server, make([]byte, len(tt.call))); err != nil {
					t.Fatal(err)
				}
				say(t, server, tt.reply)
				hangUp(t, client, server, tt.reply)
			})
		})
	}
}

func TestAHangUpReachesAnIdleClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := connect(t, &Proxy{open: openHTTP})
		hangUp(t, client, server, "")
	})
}

func TestAHangUpEndsAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Proxy{open: openHTTP}
		stall := p.Inject(Rule{Action: Stall})
		client, server := connect(t, p)
		say(t, client, request)
		<-stall.Firing()
		hangUp(t, client, server, "")
	})
}
