package admit_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/server/admit"
)

func TestAGatheredReplyOfAnySizeArrivesWhole(t *testing.T) {
	text := strings.Repeat("0123456789abcdefg", 1<<18)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Content-Length", strconv.Itoa(size))
		admit.Gather(r, func() {
			_, _ = w.Write([]byte(text[:size/100]))
			_, _ = w.Write([]byte(text[size/100 : size]))
		})
	}))
	server.Listener, server.Config.ConnContext = newBudget(1).Limit(server.Listener), admit.ConnContext
	server.Start()
	defer server.Close()

	sizes := []int{0, 1, 100_000, len(text)}
	for size := 3900; size < 8300; size += 7 { // around one and two of net/http's buffers
		sizes = append(sizes, size)
	}
	for _, size := range sizes {
		reply, err := server.Client().Get(server.URL + "/" + strconv.Itoa(size))
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		if err != nil || string(got) != text[:size] {
			t.Fatalf("a reply of %d bytes came as %d, or changed: %v", size, len(got), err)
		}
	}
}
