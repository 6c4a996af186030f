package objstore_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// failing returns a fake that holds the key "k", and fails its first requests in these ways.
func failing(failures ...error) *fake {
	store := newFake("k")
	store.before = func(objstore.Op, string) (err error) {
		if len(failures) > 0 {
			err, failures = failures[0], failures[1:]
		}
		return err
	}
	return store
}

func reply(status int, retryAfter string) *objstore.Error {
	return objstore.ReplyError(status, http.Header{"Retry-After": {retryAfter}}, "Code", "id-7", "")
}

func TestBackoffDoublesWithJitterAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		firstPauses := map[time.Duration]bool{}
		for range 20 {
			store := newFake()
			store.before = func(objstore.Op, string) error { return reply(500, "") }
			_, err := store.client(t, nil).Exists(t.Context(), "s3a://b/k")
			wantKind(t, err, errs.Unavailable, `stat "s3a://b/k"`, "HTTP 500", "Code", "request id id-7")
			times := store.times(objstore.OpStat)
			if len(times) != 6 {
				t.Fatalf("%d attempts, want 6", len(times))
			}
			for i := range 5 {
				if pause, mean := times[i+1].Sub(times[i]), 100*time.Millisecond<<i; pause < mean/2 || pause > mean*3/2 {
					t.Errorf("pause %d is %s, want %s ± 50%%", i, pause, mean)
				}
			}
			firstPauses[times[1].Sub(times[0])] = true
		}
		if len(firstPauses) < 10 {
			t.Errorf("the pauses are not jittered: %v", firstPauses)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	// A bubble's clock starts at midnight.
	for _, header := range []string{"7", "Sat, 01 Jan 2000 00:00:07 GMT"} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			must(t, errorOf(failing(reply(429, header)).client(t, nil).Stat(t.Context(), "s3://b/k")))
			if took := time.Since(start); took < 7*time.Second || took > 8*time.Second {
				t.Errorf("after Retry-After: %s the retry came in %s", header, took)
			}
		})
	}
}

func TestWhatIsNotRetried(t *testing.T) {
	for name, c := range map[string]struct {
		failure error
		timeout time.Duration
		want    errs.Kind
	}{
		"denied":                   {reply(403, ""), time.Hour, errs.Unavailable},
		"no bucket":                {reply(404, ""), time.Hour, errs.Unavailable},
		"not implemented":          {reply(501, ""), time.Hour, errs.Unsupported},
		"a pause too long":         {reply(429, "600"), time.Hour, errs.Throttled},
		"a pause past the timeout": {reply(429, "5"), time.Second, errs.Throttled},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
				defer cancel()
				wantKind(t, errorOf(failing(c.failure).client(t, nil).Exists(ctx, "s3://b/k")), c.want)
			})
		})
	}
}

func TestCancelEndsThePause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err := failing(reply(503, "60")).client(t, nil).Stat(ctx, "s3://b/k")
		if wantKind(t, err, errs.Unavailable, "HTTP 503"); !errors.Is(err, context.Canceled) {
			t.Errorf("%v does not tell of the cancellation", err)
		}
	})
}

func TestRejectedCredentialIsRenewedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		rejections, requests int
		renewal              error
		says                 string
	}{
		"and then works": {rejections: 1, requests: 2},
		"and is refused": {rejections: 2, requests: 2, says: "HTTP 401"},
		"or fails to be": {rejections: 1, requests: 1, renewal: errs.NotFound.Errorf("no key file"), says: "no key file"},
	} {
		t.Run(name, func(t *testing.T) {
			renewals, rejection := 0, reply(401, "")
			rejection.Renew = func(context.Context) error {
				renewals++
				return c.renewal
			}
			store := failing([]error{rejection, rejection}[:c.rejections]...)
			_, err := store.client(t, nil).Get(t.Context(), "s3://b/k", 1)
			if c.says == "" {
				must(t, err)
			} else {
				wantKind(t, err, errs.Unavailable, c.says)
			}
			if renewals != 1 || len(store.requests) != c.requests {
				t.Errorf("%d renewals and %d requests, want 1 and %d", renewals, len(store.requests), c.requests)
			}
		})
	}
}

func TestCreateThatCannotBeReadBackIsNotAlreadyExists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := failing(objstore.TransportError(errors.New("reset")), &objstore.Error{Kind: errs.AlreadyExists}, reply(403, ""))
		wantKind(t, store.client(t, nil).Create(t.Context(), "s3://b/k", nil), errs.Unavailable, "earlier attempt")
	})
}

func TestMetricsAndLogs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		registry, store := prometheus.NewRegistry(), failing(reply(429, "20"))
		opts := objstore.Options{
			Mounts: []objstore.Mount{{Prefix: "s3a://b/", Driver: store}},
			Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})), Registerer: registry,
		}
		ctx, client := t.Context(), newClient(t, opts)
		must(t, client.Put(ctx, "s3://b/k", make([]byte, 100)))
		must(t, errorOf(client.Exists(ctx, "s3://b/absent")))
		reloaded := newClient(t, opts).As(objstore.Recycler)
		for key, delay := range map[string]time.Duration{"brisk": 5 * time.Second, "sluggish": 6 * time.Second} {
			store.add(objstore.Object{Key: key, Size: 30})
			store.before = func(objstore.Op, string) error {
				time.Sleep(delay)
				return nil
			}
			must(t, errorOf(reloaded.Get(ctx, "s3://b/"+key, 30)))
		}

		lines := strings.Split(strings.TrimSpace(log.String()), "\n")
		if len(lines) != 2 || !strings.Contains(lines[0], "request id id-7") || !strings.Contains(lines[1], "sluggish") {
			t.Errorf("want the failed request and the slow one, got:\n%s", &log)
		}
		families, err := registry.Gather()
		must(t, err)
		got := map[string]float64{}
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				name := strings.TrimPrefix(family.GetName(), "lakegate_storage_")
				for _, label := range metric.GetLabel() {
					name += " " + label.GetValue()
				}
				got[name] = metric.GetCounter().GetValue() + metric.GetHistogram().GetSampleSum()
			}
		}
		if diff := cmp.Diff(map[string]float64{
			"bytes_total serving put s3://b":               100,
			"bytes_total recycler get s3://b":              60,
			"failures_total serving throttled put s3://b":  1,
			"request_duration_seconds serving put s3://b":  0,
			"request_duration_seconds serving stat s3://b": 0,
			"request_duration_seconds recycler get s3://b": 11,
		}, got); diff != "" {
			t.Errorf("metrics (-want +got):\n%s", diff)
		}
	})
}
