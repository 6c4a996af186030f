//go:build interop

package doctor_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lakegate/lakegate/internal/doctor"
	"github.com/lakegate/lakegate/interop/rig"
)

type store struct{ *rig.S3Server }

func (s store) api() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &s.URL, Region: s.Region, UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(s.AccessKey, s.SecretKey, ""),
	})
}

// config has the catalog "lake" at s3://BUCKET/tables, with more keys for it and for its storage.
func (s store) config(bucket, endpoint, catalog, storage string) string {
	return fmt.Sprintf(`
catalogs: {lake: {type: native, location: "s3://%[1]s/tables", %[2]s}}
storage: [{prefix: "s3://%[1]s", endpoint: %[3]q, path_style: true, access_key_id: %[4]s, secret_access_key: %[5]s, %[6]s}]`,
		bucket, catalog, endpoint, s.AccessKey, s.SecretKey, storage)
}

func (s store) vending() string { return fmt.Sprintf("vend: {role_arn: %q}", s.RoleARN) }

// behind returns the URL of a proxy, which passes on the requests that intercept has not answered.
func (s store) behind(t *testing.T, intercept func(http.ResponseWriter, *http.Request) (answered bool)) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Addr})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (s store) denying(t *testing.T, denied func(*http.Request) bool) string {
	return s.behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		if denied(r) {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		}
		return denied(r)
	})
}

func (s store) examineRule(t *testing.T, bucket string, filter types.LifecycleRuleFilter) report {
	s.MakeBucket(t, bucket)
	_, err := s.api().PutBucketLifecycleConfiguration(t.Context(), &s3.PutBucketLifecycleConfigurationInput{
		Bucket: &bucket, LifecycleConfiguration: &types.BucketLifecycleConfiguration{Rules: []types.LifecycleRule{{
			ID: new("tidy"), Status: types.ExpirationStatusEnabled, Filter: &filter, Expiration: &types.LifecycleExpiration{Days: aws.Int32(30)},
		}}},
	})
	must(t, err)
	return examine(t, "%s", s.config(bucket, s.URL, "read_only: true", ""))
}

func isPut(r *http.Request) bool { return r.Method == http.MethodPut }

func TestStore(t *testing.T) {
	t.Parallel() // a new SeaweedFS waits some seconds before it adds volumes
	s := store{rig.S3(t, "lake")}
	examine(t, "%s", s.config("lake", s.URL, "", s.vending())).wantHealthy(t)
	s.examineRule(t, "beside", types.LifecycleRuleFilter{Prefix: new("tables2/")}).wantHealthy(t)
	examine(t, "%s", s.config("lake", s.denying(t, func(r *http.Request) bool { return r.Method != http.MethodGet }), "read_only: true", "")).wantHealthy(t)
	storeTrials.run(t, s)
	unused := strings.Replace(s.config("expiring", s.URL, "", ""), "s3://expiring/tables", t.TempDir(), 1)
	examine(t, "%s", unused).wantHealthy(t) // though a trial gave that bucket a rule
	failing := s.behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		if isPut(r) {
			w.WriteHeader(http.StatusBadGateway)
		}
		return isPut(r)
	})
	if r := examine(t, "%s", s.config("lake", failing, "", "")); r.find(doctor.StoreUnreachable).Check != "write" {
		t.Errorf("want an outage, and no lack of rights:\n%s", r.text)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	interrupting := s.behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if isPut(r) {
			interrupt()
		}
		return false
	})
	if r := examineWith(ctx, t, s.config("lake", interrupting, "", "")); !r.Interrupted {
		t.Errorf("want an interrupt:\n%s", r.text)
	}
	unreadable := s.denying(t, func(r *http.Request) bool {
		return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "lakegate_doctor_")
	})
	if r := examine(t, "%s", s.config("lake", unreadable, "", "")); r.find(doctor.StoreDenied).Fault == "" {
		t.Errorf("want the read to fail:\n%s", r.text)
	}
	left, err := s.api().ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("lake")})
	must(t, err)
	for _, object := range left.Contents {
		if !strings.HasSuffix(*object.Key, "/") {
			t.Errorf("left behind: %s", *object.Key)
		}
	}
}

var storeTrials = trials[store]{
	doctor.StoreUnreachable: {"endpoint", func(t *testing.T, s store) report {
		return examineWith(t.Context(), t, s.config("lake", "http://"+rig.FreeAddr(t), "", ""), "--timeout", "5s")
	}},
	doctor.BucketMissing: {"Create the bucket", func(t *testing.T, s store) report { return examine(t, "%s", s.config("absent", s.URL, "", "")) }},
	doctor.StoreCredential: {"keys", func(t *testing.T, s store) report {
		return examine(t, "%s", strings.Replace(s.config("lake", s.URL, "", ""), s.SecretKey, planted+"-key", 1))
	}},
	doctor.StoreDenied: {"read_only: true", func(t *testing.T, s store) report {
		return examine(t, "%s", s.config("lake", s.denying(t, isPut), "", ""))
	}},
	doctor.AllowedDenied: {"only to read", func(t *testing.T, s store) report {
		endpoint := s.denying(t, func(r *http.Request) bool { return isPut(r) && strings.HasPrefix(r.URL.Path, "/lake/old/") })
		return examine(t, "%s", s.config("lake", endpoint, "allowed_locations: [s3://lake/old]", ""))
	}},
	doctor.RuleExpires: {"Remove the rule", func(t *testing.T, s store) report {
		return s.examineRule(t, "expiring", types.LifecycleRuleFilter{Prefix: new("tab")})
	}},
	doctor.RuleMayExpire: {"tag or size", func(t *testing.T, s store) report {
		return s.examineRule(t, "tagged", types.LifecycleRuleFilter{Tag: &types.Tag{Key: new("scratch"), Value: new("yes")}})
	}},
	doctor.RulesUnreadable: {"s3:GetLifecycleConfiguration", func(t *testing.T, s store) report {
		return examine(t, "%s", s.config("lake", s.denying(t, func(r *http.Request) bool { return r.URL.Query().Has("lifecycle") }), "", ""))
	}},
	doctor.VendingFails: {"vend.role_arn", func(t *testing.T, s store) report {
		return examine(t, "%s", s.config("lake", s.URL, "", strings.Replace(s.vending(), "role/vend", "role/absent", 1)))
	}},
	doctor.VendingTooWide: {"session policies", func(t *testing.T, s store) report {
		lax := s.behind(t, func(w http.ResponseWriter, r *http.Request) bool {
			vended := r.Header.Get("X-Amz-Security-Token") != ""
			if vended {
				fmt.Fprint(w, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")
			}
			return vended
		})
		return examine(t, "%s", s.config("lake", lax, "", s.vending()))
	}},
	doctor.ClockSkew: {"NTP", func(t *testing.T, s store) report {
		late := s.behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Date", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat))
			http.Error(w, "<Error><Code>RequestTimeTooSkewed</Code></Error>", http.StatusForbidden)
			return true
		})
		return examine(t, "%s", s.config("lake", late, "", ""))
	}},
}
