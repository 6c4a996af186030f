package admin

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/server/reply"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// backupStall is how long a client that has stopped reading may keep a snapshot of the state open over HTTP/2.
// Over HTTP/1 the listener sets a deadline of its own for each write.
const backupStall = time.Minute

// BackupRoute sends what write writes. It is a POST so that it is audited.
func BackupRoute(write func(context.Context, io.Writer) error, log *slog.Logger) Route {
	send := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		w.Header().Set("Cache-Control", "no-store")
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Time{}) // or the server's limit on reading a request would cancel a long backup
		body := &backupBody{w: w, control: control}
		switch err := write(r.Context(), body); {
		case err == nil:
		case !body.begun:
			reply.Error(w, r, log, err)
		default: // the client sees that the checksum is missing
			telemetry.Fails(w, err)
			log.ErrorContext(r.Context(), "a backup was cut short", "error", err)
		}
	})
	return Route{"POST /admin/v1/backup", "backup", auth.Admin, Everything, func(*http.Request, []string) (any, error) { return send, nil }}
}

type backupBody struct {
	w       io.Writer
	control *http.ResponseController
	begun   bool
}

func (b *backupBody) Write(p []byte) (int, error) {
	b.begun = true
	_ = b.control.SetWriteDeadline(time.Now().Add(backupStall)) // a writer without deadlines has no client to stall
	return b.w.Write(p)
}
