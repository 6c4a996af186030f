package s3_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore/s3"
)

// signedWith verifies the signature of a request to S3, as a server does.
func signedWith(r *http.Request, id, secret, token string) bool {
	authorization := r.Header.Get("Authorization")
	_, names, _ := strings.Cut(authorization, "SignedHeaders=")
	names, _, _ = strings.Cut(names, ",")
	again := r.Clone(r.Context())
	again.Header = http.Header{}
	for name := range strings.SplitSeq(names, ";") {
		if name != "host" && name != "content-length" {
			again.Header.Set(name, r.Header.Get(name))
		}
	}
	at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if err == nil {
		signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
		keys := aws.Credentials{AccessKeyID: id, SecretAccessKey: secret}
		err = signer.SignHTTP(r.Context(), keys, again, r.Header.Get("X-Amz-Content-Sha256"), "s3", "us-east-1", at)
	}
	return err == nil && again.Header.Get("Authorization") == authorization && r.Header.Get("X-Amz-Security-Token") == token
}

func signedAs(r *http.Request, generation string) bool {
	return signedWith(r, "id-"+generation, "secret-"+generation, "token-"+generation)
}

func TestAnonymousRequestsAreUnsigned(t *testing.T) {
	f := newFake(t, "k")
	f.on(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		return r.Header.Get("Authorization") != "" && refusal(403, "AccessDenied").send(w)
	})
	opts := f.options()
	opts.AccessKeyID, opts.SecretAccessKey, opts.Credentials = credential.Secret{}, credential.Secret{}, s3.CredentialsAnonymous
	must(t, errorOf(open(t, opts).Get(t.Context(), "s3://b/k", 1)))
}

// keyFiles gives opts its keys from files, which the result replaces.
func keyFiles(t *testing.T, opts *s3.Options) (rotate func(generation string)) {
	dir := t.TempDir()
	secrets := map[string]*credential.Secret{"id": &opts.AccessKeyID, "secret": &opts.SecretAccessKey, "token": &opts.SessionToken}
	rotate = func(generation string) {
		// As Kubernetes does it: all the files at once, by one link.
		must(t, os.Mkdir(filepath.Join(dir, generation), 0o700))
		for name := range secrets {
			must(t, os.WriteFile(filepath.Join(dir, generation, name), []byte(name+"-"+generation+"\n"), 0o600))
		}
		must(t, os.Symlink(generation, dir+"/next"))
		must(t, os.Rename(dir+"/next", dir+"/current"))
	}
	rotate("1")
	for name, secret := range secrets {
		var err error
		*secret, err = credential.ParseSecret("${file:" + dir + "/current/" + name + "}")
		must(t, err)
	}
	return rotate
}

func TestRotatedKeysChangeTogether(t *testing.T) {
	t.Parallel() // a renewal waits a second after the last
	f := newFake(t, "k")
	opts := f.options()
	rotate := keyFiles(t, &opts)
	client := open(t, opts)
	for _, generation := range []string{"1", "2"} {
		if generation != "1" {
			rotate(generation)
		}
		f.on(func(w http.ResponseWriter, r *http.Request, _ string) bool {
			if !signedAs(r, "1") && !signedAs(r, "2") {
				t.Errorf("a request mixes two generations: %v", r.Header)
			}
			return !signedAs(r, generation) && refusal(403, "InvalidAccessKeyId").send(w)
		})
		must(t, errorOf(client.Get(t.Context(), "s3://b/k", 1)))
	}
}

// The reply to a HEAD has no body, and so no code.
func TestStatRenewsOnlyARejectedCredential(t *testing.T) {
	t.Parallel()
	for code, status := range map[string]int{"ExpiredToken": 400, "InvalidAccessKeyId": 403, "AccessDenied": 403} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			f, sessions := newFake(t, "k"), 0
			f.on(func(w http.ResponseWriter, r *http.Request, op string) bool {
				if op == "sts" {
					sessions++
					return session(w, r, fmt.Sprint(sessions))
				}
				return signedAs(r, "1") && refusal(status, code).send(w)
			})
			opts := f.options()
			opts.RoleARN = "arn:aws:iam::123456789012:role/tables"
			found, err := open(t, opts).Exists(t.Context(), "s3://b/k")
			if code == "AccessDenied" {
				wantKind(t, err, errs.Unavailable, code)
			} else if !found {
				t.Errorf("the key was not found: %v", err)
			}
		})
	}
}

// session answers a request to STS with the keys of a generation.
func session(w http.ResponseWriter, r *http.Request, generation string) bool {
	return reply{200, fmt.Sprintf(`<%[1]sResponse><%[1]sResult><Credentials>
		<AccessKeyId>id-%[2]s</AccessKeyId><SecretAccessKey>secret-%[2]s</SecretAccessKey><SessionToken>token-%[2]s</SessionToken>
		<Expiration>%[3]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
		r.PostFormValue("Action"), generation, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))}.send(w)
}

func TestRolesArriveOnTheWire(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/tables"
	for name, c := range map[string]struct {
		set    func(*testing.T, *s3.Options)
		form   url.Values
		signer string
	}{
		"external id": {
			func(t *testing.T, o *s3.Options) { keyFiles(t, o); o.ExternalID = credential.NewSecret("tenant 7") },
			url.Values{"Action": {"AssumeRole"}, "ExternalId": {"tenant 7"}},
			"id-1 token-1",
		},
		"web identity": {
			func(_ *testing.T, o *s3.Options) { o.WebIdentityToken = credential.NewSecret("a.jwt.token") },
			url.Values{"Action": {"AssumeRoleWithWebIdentity"}, "WebIdentityToken": {"a.jwt.token"}},
			" ",
		},
		"the chain": {
			func(_ *testing.T, o *s3.Options) { o.Credentials = s3.CredentialsDefault },
			url.Values{"Action": {"AssumeRole"}},
			"id-env token-env",
		},
	} {
		t.Run(name, func(t *testing.T) {
			chainOfEnvironment(t)
			c.form["RoleArn"], c.form["RoleSessionName"], c.form["Version"] = []string{role}, []string{"lakegate"}, []string{"2011-06-15"}
			f := newFake(t, "k")
			f.on(func(w http.ResponseWriter, r *http.Request, op string) bool {
				if op != "sts" {
					return !signedAs(r, "role") && refusal(403, "AccessDenied").send(w)
				}
				session(w, r, "role")
				_, id, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
				id, _, _ = strings.Cut(id, "/")
				if diff, signer := cmp.Diff(c.form, r.PostForm), id+" "+r.Header.Get("X-Amz-Security-Token"); diff != "" || signer != c.signer {
					t.Errorf("STS was asked by %q, want %q; form (-want +got):\n%s", signer, c.signer, diff)
				}
				return true
			})
			opts := f.options()
			opts.AccessKeyID, opts.SecretAccessKey, opts.RoleARN = credential.Secret{}, credential.Secret{}, role
			c.set(t, &opts)
			must(t, errorOf(open(t, opts).Get(t.Context(), "s3://b/k", 1)))
		})
	}
}

// chainOfEnvironment makes the SDK's chain end at the environment, with nowhere else to look.
func chainOfEnvironment(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_ACCESS_KEY_ID": "id-env", "AWS_SECRET_ACCESS_KEY": "secret-env", "AWS_SESSION_TOKEN": "token-env",
	} {
		t.Setenv(name, value)
	}
}

func TestOutputOfACredentialProcessIsNotQuoted(t *testing.T) {
	for command, says := range map[string]string{
		`echo '{"Version": 1, "SecretAccessKey": "hunter2", "Expiration": "soon"}'`: "credential_process",
		"echo hunter2 && exit 3": "exit status 3",
	} {
		t.Run(says, func(t *testing.T) { // so that no driver is alive while the environment changes
			chainOfEnvironment(t)
			t.Setenv("AWS_ACCESS_KEY_ID", "")
			t.Setenv("AWS_CONFIG_FILE", credentialtest.File(t, "[default]\ncredential_process = "+command+"\n"))
			opts := newFake(t).options()
			opts.AccessKeyID, opts.SecretAccessKey, opts.Credentials = credential.Secret{}, credential.Secret{}, s3.CredentialsDefault
			err := open(t, opts).Put(t.Context(), "s3://b/k", nil)
			if wantKind(t, err, errs.Unavailable, says); strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q shows the credential", err)
			}
		})
	}
}

func TestTokenThatExpiresDuringAPurgeIsRenewedOnce(t *testing.T) {
	t.Parallel()
	f := newFake(t, numbered(4000)...)
	sessions, batches, expired := 0, 0, 0
	f.on(func(w http.ResponseWriter, r *http.Request, op string) bool {
		switch op {
		case "sts":
			sessions++
			return session(w, r, fmt.Sprint(sessions))
		case "batch":
			if batches++; batches > 2 && signedAs(r, "1") {
				expired++
				return refusal(400, "ExpiredToken").send(w)
			}
		}
		return false
	})
	opts := f.options()
	opts.RoleARN = "arn:aws:iam::123456789012:role/tables"
	must(t, purge(t, open(t, opts)))
	f.wantKeys(t)
	if sessions != 2 || expired == 0 {
		t.Errorf("%d sessions and %d refusals, want 2 and some", sessions, expired)
	}
}

func TestRejectionIsKnownByCodeNotByText(t *testing.T) {
	f := newFake(t)
	f.always(reply{403, "<Error><Code>AccessDenied</Code><Message>ExpiredToken: the token has expired</Message></Error>"})
	wantKind(t, f.client(t).Put(t.Context(), "s3://b/k", nil), errs.Unavailable)
	if got := f.count("PUT"); got != 1 {
		t.Errorf("%d requests, want 1", got)
	}
}

func TestEchoedCredentialIsMasked(t *testing.T) {
	f := newFake(t)
	f.on(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		return reply{403, "<Error><Code>AccessDenied</Code><Message>" + html.EscapeString(fmt.Sprint(r.Header)) + "</Message></Error>"}.send(w)
	})
	for _, role := range []string{"", "arn:aws:iam::123456789012:role/tables"} {
		opts := f.options()
		keyFiles(t, &opts)
		if opts.RoleARN = role; role != "" {
			f.on(func(w http.ResponseWriter, r *http.Request, _ string) bool {
				return reply{403, "<ErrorResponse><Error><Message>" + html.EscapeString(fmt.Sprint(r.Header)) + "</Message></Error></ErrorResponse>"}.send(w)
			})
		}
		err := open(t, opts).Put(t.Context(), "s3://b/k", nil)
		if wantKind(t, err, errs.Unavailable, credential.Mask); strings.Contains(err.Error(), "token-1") || strings.Contains(err.Error(), "id-1") {
			t.Errorf("%q shows the credential", err)
		}
	}
}
