package azure_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/azure"
)

const signingKey = "a2V5" // "key"

// vendSAS asks for the directory "a/t", and checks what every SAS for it has.
func vendSAS(t *testing.T, client *objstore.Client, write bool) url.Values {
	t.Helper()
	vended, err := client.Vend(t.Context(), objstore.Scope{Folders: []string{root + "a/t"}, Write: write, TTL: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	token, _ := vended.Token.Reveal()
	sas, _ := url.ParseQuery(token)
	if sas.Get("sr") != "d" || sas.Get("sdd") != "2" || sas.Get("sp") != map[bool]string{false: "rl", true: "racwdl"}[write] {
		t.Errorf("the SAS is %s", token)
	}
	if signed, err := time.Parse(time.RFC3339, sas.Get("se")); err != nil || vended.Expires.After(signed) || time.Until(vended.Expires) < 50*time.Minute {
		t.Errorf("the expiry is advertised as %s, and signed as %s", vended.Expires, sas.Get("se"))
	}
	return sas
}

// wantSigned verifies a SAS of that directory, given the parameters that Azure signs after its name.
func wantSigned(t *testing.T, sas url.Values, parameters string) {
	t.Helper()
	lines := []string{sas.Get("sp"), sas.Get("st"), sas.Get("se"), "/blob/account/lake/a/t"}
	for name := range strings.FieldsSeq(parameters) {
		lines = append(lines, sas.Get(name))
	}
	mac := hmac.New(sha256.New, []byte("key"))
	mac.Write([]byte(strings.Join(lines, "\n")))
	if sas.Get("sig") != base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
		t.Errorf("the signature is not that of %q", lines)
	}
}

func TestDirectorySASFromTheAccountKey(t *testing.T) {
	server := credentialtest.Start(t, nil, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	client := connect(t, server, azure.Credentials{AccountKey: credential.NewSecret(signingKey)})
	for _, write := range []bool{false, true} {
		wantSigned(t, vendSAS(t, client, write), "si sip spr sv sr snapshot ses rscc rscd rsce rscl rsct")
	}
	_, err := client.Vend(t.Context(), objstore.Scope{Folders: []string{root + "a", root + "b"}, TTL: time.Hour})
	if !errs.Is(err, errs.Invalid) {
		t.Errorf("a SAS for two directories: %v", err)
	}
}

func TestDirectorySASByDelegation(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	server := credentialtest.Start(t, authority(t, &issued), func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token-2" {
			challenge(w)
			return
		}
		if r.URL.Path != "/" || r.URL.Query().Get("comp") != "userdelegationkey" {
			t.Errorf("the account got %s", r.URL)
		}
		asked, _ := io.ReadAll(r.Body)
		times := strings.NewReplacer("<KeyInfo>", "", "</KeyInfo>", "", "Start>", "SignedStart>", "Expiry>", "SignedExpiry>").Replace(string(asked))
		fmt.Fprintf(w, `<UserDelegationKey>%s<SignedOid>oid</SignedOid><SignedTid>tid</SignedTid><SignedService>b</SignedService>
			<SignedVersion>2020-02-10</SignedVersion><Value>%s</Value></UserDelegationKey>`, times, signingKey)
	})
	sas := vendSAS(t, connect(t, server, principal(server)), true)
	wantSigned(t, sas, "skoid sktid skt ske sks skv saoid suoid scid skdutid sduoid sip spr sv sr snapshot ses srh srq rscc rscd rsce rscl rsct")
	if sas.Get("skoid") != "oid" || sas.Get("ske") != sas.Get("se") || issued.Load() != 2 {
		t.Errorf("after %d tokens, the SAS is %v", issued.Load(), sas)
	}
}

func TestDelegationKeyWithPartsMissing(t *testing.T) {
	server := credentialtest.Start(t, authority(t, new(atomic.Int32)), func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<UserDelegationKey><Value>%s</Value></UserDelegationKey>", signingKey)
	})
	_, err := connect(t, server, principal(server)).Vend(t.Context(), objstore.Scope{Folders: []string{root + "t"}, TTL: time.Hour})
	if !strings.Contains(fmt.Sprint(err), "no user delegation key") {
		t.Errorf("got %v", err)
	}
}
