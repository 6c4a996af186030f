// Command bare answers every request with one file's bytes, and does nothing else. With -gather it sends
// each reply in one system call, as lakegate does, which is the least that a server on net/http can do.
// With -state it first reads a table's pointer from SQLite, which is the least that a fresh load must do.
//
// Usage: bare [-gather] [-state DIR] FILE PORT
package main

import (
	"flag"
	"log"
	"log/slog"
	"math"
	"net"
	"net/http"
	"os"
	"strconv"

	"github.com/lakegate/lakegate/internal/server/admit"
)

func main() {
	gather := flag.Bool("gather", false, "send each reply in one system call")
	dir := flag.String("state", "", "read a pointer from a database in this folder before each reply")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: bare [-gather] [-state DIR] FILE PORT")
	}
	body, err := os.ReadFile(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+flag.Arg(1))
	if err != nil {
		log.Fatal(err)
	}
	length := strconv.Itoa(len(body))
	answer := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", length)
		_, _ = w.Write(body) // The client counts what it misses.
	}
	server, handle := http.Server{}, answer
	if *gather {
		server.ConnContext = admit.ConnContext
		listener = admit.New(admit.Limits{Connections: math.MaxInt64}, slog.Default()).Limit(listener)
		handle = func(w http.ResponseWriter, r *http.Request) { admit.Gather(w, r, body, func() { answer(w, r) }) }
	}
	if server.Handler = http.HandlerFunc(handle); *dir != "" {
		if server.Handler, err = afterPointerRead(*dir, server.Handler); err != nil {
			log.Fatal(err)
		}
	}
	log.Fatal(server.Serve(listener))
}
