package transport

import (
	"context"
	"net/http"
	"time"
)

type dateKey struct{}

// WithDates returns a context under which note is told the Date of each reply, refusals included, as it arrives.
func WithDates(ctx context.Context, note func(time.Time)) context.Context {
	return context.WithValue(ctx, dateKey{}, note)
}

func noteDate(ctx context.Context, header http.Header) {
	if note, ok := ctx.Value(dateKey{}).(func(time.Time)); ok {
		if date, err := http.ParseTime(header.Get("Date")); err == nil {
			note(date)
		}
	}
}
