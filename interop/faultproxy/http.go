package faultproxy

import (
	"bufio"
	"net"
	"net/http"
	"net/http/httputil"
	"testing"
)

// StartHTTP starts a proxy to the HTTP/1.1 server at upstream, a host:port.
func StartHTTP(t testing.TB, upstream string) *Proxy {
	t.Helper()
	return start(t, "http", upstream, openHTTP)
}

func openHTTP(client, server net.Conn) protocol {
	return web{bufio.NewReader(client), bufio.NewReader(server), make(chan *http.Request, 1)}
}

type web struct {
	calls, replies *bufio.Reader
	asked          chan *http.Request // the reply to a HEAD has no body, whatever its headers say
}

func (w web) readCall() (Call, error) {
	req, err := http.ReadRequest(w.calls)
	if err != nil {
		return Call{}, err
	}
	w.asked <- req
	text, err := httputil.DumpRequest(req, true)
	return Call{Name: req.Method + " " + req.URL.Path, Bytes: text}, err
}

func (w web) readReply() ([]byte, error) {
	if _, err := w.replies.Peek(1); err != nil {
		return nil, err
	}
	resp, err := http.ReadResponse(w.replies, <-w.asked)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return httputil.DumpResponse(resp, true)
}
