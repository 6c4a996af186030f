// Command bare answers every request with one file's bytes, and does nothing else. With -gather it sends
// each reply in one system call, as lakegate does, which is the least that a server on net/http can do.
//
// Usage: bare [-gather] FILE PORT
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
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: bare [-gather] FILE PORT")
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
	if !*gather {
		log.Fatal(http.Serve(listener, http.HandlerFunc(answer)))
	}
	server := http.Server{ConnContext: admit.ConnContext, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		admit.Gather(w, r, body, func() { answer(w, r) })
	})}
	log.Fatal(server.Serve(admit.New(admit.Limits{Connections: math.MaxInt64}, slog.Default()).Limit(listener)))
}
