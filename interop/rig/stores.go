//go:build interop

package rig

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// S3Server is a running SeaweedFS. URL is its endpoint, for path-style requests and for STS.
type S3Server struct {
	*Server
	Region, AccessKey, SecretKey string
	RoleARN                      string // a role with all rights, which those keys may assume
}

// seaweedPorts are the other ports that SeaweedFS takes, as offsets from that of S3.
var seaweedPorts = []int{1, 2, 3, 10000, 10001, 10002, 10003}

// S3 starts an S3 server that has these buckets.
func S3(t testing.TB, buckets ...string) *S3Server {
	t.Helper()
	s := &S3Server{
		Server: newServer(t, "SeaweedFS", seaweedPorts...),
		Region: "us-east-1", AccessKey: "admin", SecretKey: "adminsecret", RoleARN: "arn:aws:iam::role/vend",
	}
	s.argv = []string{launcherPath(t, "s3/run"), s.Dir, s.port}
	s.ready = func(ctx context.Context) error { return s.send(ctx, http.MethodGet, "/") }
	s.Start()
	for _, name := range buckets {
		s.MakeBucket(t, name)
	}
	return s
}

// MakeBucket creates an empty bucket.
func (s *S3Server) MakeBucket(t testing.TB, name string) {
	t.Helper()
	if err := s.send(t.Context(), http.MethodPut, "/"+name); err != nil {
		t.Fatal(err)
	}
}

// send makes a signed request with no body.
func (s *S3Server) send(ctx context.Context, method, path string) error {
	const unsigned = "UNSIGNED-PAYLOAD"
	req, err := http.NewRequestWithContext(ctx, method, s.URL+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("X-Amz-Content-Sha256", unsigned)
	keys := aws.Credentials{AccessKeyID: s.AccessKey, SecretAccessKey: s.SecretKey}
	if err := v4.NewSigner().SignHTTP(ctx, keys, req, unsigned, "s3", s.Region, time.Now()); err != nil {
		return err
	}
	return wantOK(req)
}

// AzuriteServer is a running Azurite blob service.
type AzuriteServer struct {
	*Server
	Endpoint     string // http://127.0.0.1:PORT/ACCOUNT
	Account, Key string
}

// Azurite starts an Azure Blob emulator with no containers.
func Azurite(t testing.TB) *AzuriteServer {
	t.Helper()
	// Azurite's built-in account, which its documentation publishes.
	const (
		account = "devstoreaccount1"
		key     = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
	)
	s := newServer(t, "Azurite")
	s.argv = []string{launcherPath(t, "azurite/run"), s.Dir, s.port}
	s.Start()
	return &AzuriteServer{Server: s, Endpoint: s.URL + "/" + account, Account: account, Key: key}
}
