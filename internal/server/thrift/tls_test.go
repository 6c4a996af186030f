package thrift_test

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/certs/certstest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/thrift"
)

// oneDatabase answers every call as a metastore does get_all_databases.
type oneDatabase struct{}

func (oneDatabase) Answer(context.Context, string, wire.Struct) (wire.Kind, wire.Encoded, bool) {
	return wire.Reply, wire.Encode(wire.Struct{{ID: 0, Value: wire.StringList([]string{"db"})}}), true
}

// serveWith returns the address of a door, which must have stopped by the end of the test.
func serveWith(t *testing.T, settings *tls.Config) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := thrift.Server{Open: func(string) thrift.Session { return oneDatabase{} }, MaxMessageSize: 1 << 20, TLS: settings, Log: slog.New(slog.DiscardHandler)}
	stopped := make(chan error, 1)
	go func() { stopped <- doorOf(&server).Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

func TestAClientAndADoorMustAgreeOnTLS(t *testing.T) {
	files := certstest.New(t)
	secured, open := serveWith(t, files.Server(t)), serveWith(t, nil)
	trusting, doubting := files.Client(t).Clone, certstest.New(t).Client(t).Clone
	for _, tc := range []struct {
		door    string
		trust   func() *tls.Config
		failure string
	}{
		{secured, trusting, ""},
		{secured, doubting, "ca_file must hold"},
		{secured, nil, "this door speaks only TLS"},
		{open, trusting, "remove tls: true"},
	} {
		for _, transport := range []wire.Transport{wire.Plain, wire.Framed} {
			client, err := hive.New(hive.Options{URIs: []string{"thrift://" + tc.door}, User: "etl", Transport: transport, TLS: tc.trust})
			if err != nil {
				t.Fatal(err)
			}
			got, err := client.Databases(t.Context())
			if tc.failure == "" && len(got) != 1 || tc.failure != "" && (!errs.Is(err, errs.Unavailable) || !strings.Contains(err.Error(), tc.failure)) {
				t.Errorf("got %v and %v, want the failure %q", got, err, tc.failure)
			}
			client.Close()
		}
	}
}

func TestAHandshakeThatStallsHoldsUpNeitherOthersNorTheStop(t *testing.T) {
	files := certstest.New(t)
	var stalled net.Conn
	t.Cleanup(func() { stalled.Close() }) // after the door has stopped
	door := serveWith(t, files.Server(t))
	stalled, err := net.Dial("tcp", door)
	if err == nil {
		_, err = stalled.Write([]byte{22, 3, 1})
	}
	if err != nil {
		t.Fatal(err)
	}
	other, err := tls.Dial("tcp", door, files.Client(t))
	if err != nil {
		t.Fatal(err)
	}
	other.Close()
}
