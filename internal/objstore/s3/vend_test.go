package s3_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

const vendRole = "arn:aws-cn:iam::123456789012:role/vend"

func (f *fake) vendor(t *testing.T) *objstore.Client {
	opts := f.options()
	opts.VendRoleARN = vendRole
	return open(t, opts)
}

func TestSessionPolicy(t *testing.T) {
	const (
		objects = `"Resource":["arn:aws-cn:s3:::b/t/*","arn:aws-cn:s3:::b/${*}${?}${$}{aws:userid}\"\u00e9\ud83d\ude00/*"]}`
		listing = `{"Effect":"Allow","Action":["s3:ListBucket"],"Resource":["arn:aws-cn:s3:::b"],` +
			`"Condition":{"StringLike":{"s3:prefix":["t/*","${*}${?}${$}{aws:userid}\"\u00e9\ud83d\ude00/*"]}}}`
		writes = `"s3:PutObject","s3:DeleteObject","s3:*Upload*"`
	)
	for write, statements := range map[bool]string{
		false: `{"Effect":"Allow","Action":["s3:GetObject"],` + objects + "," + listing,
		true: `{"Effect":"Allow","Action":["s3:GetObject",` + writes + `],` + objects + "," + listing +
			`,{"Effect":"Deny","Action":[` + writes + `],"Resource":["arn:aws-cn:s3:::b/*.json"]}`,
	} {
		f := newFake(t)
		f.on(func(w http.ResponseWriter, r *http.Request, _ string) bool {
			session(w, r, "1")
			if d := cmp.Diff(url.Values{
				"Action": {"AssumeRole"}, "Version": {"2011-06-15"}, "RoleArn": {vendRole}, "RoleSessionName": {"lakegate"},
				"DurationSeconds": {"900"}, "Policy": {`{"Version":"2012-10-17","Statement":[` + statements + `]}`},
			}, r.PostForm); d != "" {
				t.Errorf("(-want +got):\n%s", d)
			}
			return true
		})
		vended, err := f.vendor(t).Vend(t.Context(), objstore.Scope{
			Folders: []string{"s3://b/t", `s3://b/*?${aws:userid}"é😀/`}, Write: write, Sealed: []string{".json"}, TTL: time.Minute,
		})
		must(t, err)
		if token, _ := vended.Token.Reveal(); token != "token-1" || time.Until(vended.Expires) > time.Minute {
			t.Errorf("got %s until %s", token, vended.Expires)
		}
	}
}

func TestScopeThatCannotBeKeptIsRefused(t *testing.T) {
	f := newFake(t)
	client := f.vendor(t)
	vend := func(folder string) error {
		return errorOf(client.Vend(t.Context(), objstore.Scope{Folders: []string{folder}, TTL: time.Hour}))
	}
	wantKind(t, vend("s3://b/"+strings.Repeat("level/", 160)), errs.TooLarge, "session policy", "2048", "shorter locations")
	wantKind(t, vend("s3://b"), errs.Forbidden, "whole bucket")
	if f.count("sts") != 0 {
		t.Error("STS was asked for some other policy")
	}

	f.always(reply{400, "<ErrorResponse><Error><Code>PackedPolicyTooLarge</Code><Message>120% for key-id</Message></Error></ErrorResponse>"})
	wantKind(t, vend("s3://b/t"), errs.Unavailable, "PackedPolicyTooLarge", "120% for ***")
	if f.count("sts") != 1 {
		t.Errorf("STS was asked %d times, want once", f.count("sts"))
	}
}

func TestVendingRenewsOurOwnSession(t *testing.T) {
	t.Parallel()
	f, sessions := newFake(t), 0
	f.on(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		switch {
		case r.PostFormValue("RoleArn") != vendRole:
			sessions++
			return session(w, r, fmt.Sprint(sessions))
		case r.Header.Get("X-Amz-Security-Token") != "token-2":
			return reply{400, "<ErrorResponse><Error><Code>ExpiredToken</Code></Error></ErrorResponse>"}.send(w)
		}
		return session(w, r, "vended") // for an hour
	})
	opts := f.options()
	opts.RoleARN, opts.VendRoleARN = "arn:aws:iam::123456789012:role/lakegate", vendRole
	vended, err := open(t, opts).Vend(t.Context(), objstore.Scope{Folders: []string{"s3://b/t"}, TTL: 2 * time.Hour})
	must(t, err)
	if id, _ := vended.AccessKeyID.Reveal(); id != "id-vended" || time.Until(vended.Expires) > time.Hour || f.count("sts") != 4 {
		t.Errorf("got %s until %s, in %d requests", id, vended.Expires, f.count("sts"))
	}
}
