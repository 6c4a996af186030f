//go:build interop

package rig

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// startTimeout leaves room for a launcher's first use, which downloads its server.
const startTimeout = 8 * time.Minute

// Server is a process that listens on a port. After Stop or Kill, Start brings it back on the same folder and port.
type Server struct {
	*process
	Addr string // 127.0.0.1:PORT
	URL  string // http://127.0.0.1:PORT
	Dir  string // where it keeps its state

	port  string
	argv  []string
	ready func(context.Context) error
}

// newServer reserves a folder and a port, and the ports at the given offsets from it.
func newServer(t testing.TB, name string, offsets ...int) *Server {
	t.Helper()
	s := &Server{Dir: t.TempDir(), port: strconv.Itoa(freePort(t, offsets))}
	s.process = newProcess(t, name) // After TempDir, so that it ends before the folder is removed.
	s.Addr = "127.0.0.1:" + s.port
	s.URL = "http://" + s.Addr
	s.ready = s.accepts
	return s
}

// Start starts the server and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	s.start(s.command(s.argv[0], s.argv[1:]...))
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for began := time.Now(); ; {
		err := s.ready(ctx)
		if err == nil {
			return
		}
		select {
		case <-s.exited:
			s.t.Fatalf("%s ended before it was ready: %v", s.name, s.cmd.ProcessState)
		case <-ctx.Done():
			s.t.Fatalf("%s is not ready after %v: %v", s.name, startTimeout, err)
		case <-time.After(min(time.Millisecond+time.Since(began)/50, 50*time.Millisecond)): // so a start can be timed
		}
	}
}

func (s *Server) accepts(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Addr)
	if err != nil {
		return err
	}
	return conn.Close()
}

// answers makes a readiness check that wants a 200 from path.
func (s *Server) answers(path string) func(context.Context) error {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+path, nil)
		if err != nil {
			return err
		}
		return wantOK(req)
	}
}

func wantOK(req *http.Request) error {
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", req.Method, req.URL, resp.Status)
	}
	return nil
}

// handedOut holds the ports of this process's servers, which look free while a server is stopped.
var handedOut sync.Map

// freePort picks from below the kernel's ephemeral range, so that no outgoing connection takes the port
// before the server binds it.
func freePort(t testing.TB, offsets []int) int {
	t.Helper()
	for range 100 {
		port := 10000 + rand.N(12000)
		if reserve(port) && !slices.ContainsFunc(offsets, func(offset int) bool { return !reserve(port + offset) }) {
			return port
		}
	}
	t.Fatal("no free port on 127.0.0.1")
	return 0
}

func reserve(port int) bool {
	if _, taken := handedOut.LoadOrStore(port, true); taken {
		return false
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	return err == nil && listener.Close() == nil
}
