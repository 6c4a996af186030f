package kerberos

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// serve returns the address of a KDC that answers each login as it is told to.
func (r *Realm) serve(answer func(messages.KDCReqBody) ([]byte, error)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.t.Cleanup(func() { listener.Close() })
	exchange := func(socket net.Conn) error {
		var size uint32
		if err := binary.Read(socket, binary.BigEndian, &size); err != nil {
			return err
		}
		sent, _ := io.ReadAll(io.LimitReader(socket, int64(size))) // one that is cut short does not parse
		var request messages.ASReq
		if err := request.Unmarshal(sent); err != nil {
			return err
		}
		reply, err := answer(request.ReqBody)
		if err == nil {
			_, err = socket.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
		}
		return err
	}
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			if err := exchange(socket); err != nil {
				r.t.Error(err)
			}
			socket.Close()
		}
	}()
	return listener.Addr().String()
}

// grant lets the service log in, and names the version of its key.
func (r *Realm) grant(request messages.KDCReqBody) ([]byte, error) {
	ticket, now := r.Ticket(request.CName.NameString...), time.Now().UTC()
	part := messages.EncKDCRepPart{
		Key: ticket.key, Nonce: request.Nonce, Flags: types.NewKrbFlags(),
		AuthTime: now, EndTime: now.Add(time.Hour), SRealm: request.Realm, SName: request.SName,
	}
	plain, err := part.Marshal()
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(plain, r.keys.Entries[0].Key, keyusage.AS_REP_ENCPART, int(r.version))
	if err != nil {
		return nil, err
	}
	return (&messages.ASRep{KDCRepFields: messages.KDCRepFields{
		PVNO: iana.PVNO, MsgType: msgtype.KRB_AS_REP, CRealm: request.Realm, CName: request.CName, Ticket: ticket.sealed, EncPart: sealed,
	}}).Marshal()
}

// logInWith logs the service in, under the given lines of its realm in krb5.conf.
func (r *Realm) logInWith(lines string) error {
	r.must(os.WriteFile(r.Options.Config, fmt.Appendf(nil, "[realms]\nHOME = {\n%s\n}\n", lines), 0o600))
	conf, err := readConfig(r.Options.Config)
	if err == nil {
		_, err = kdcs{conf}.logIn(r.t.Context(), r.service, r.Options.Keytab)
	}
	return err
}

func TestOnlyAKDCThatIsOutOfServiceIsPassedOver(t *testing.T) {
	for code, passedOver := range map[int32]bool{errorcode.KDC_ERR_SVC_UNAVAILABLE: true, errorcode.KDC_ERR_CLIENT_REVOKED: false} {
		realm := NewRealm(t, "gate/host")
		var refused atomic.Bool
		first := realm.serve(func(request messages.KDCReqBody) ([]byte, error) {
			refused.Store(true)
			return new(messages.NewKRBError(request.SName, request.Realm, code, "")).Marshal()
		})
		if err := realm.logInWith("kdc = " + first + "\nkdc = " + realm.serve(realm.grant)); !refused.Load() || (err == nil) != passedOver {
			t.Errorf("code %d, which was sent: %t: got %v", code, refused.Load(), err)
		}
	}
}

func TestTheRightKeyServesUnderAWrongVersion(t *testing.T) {
	realm := NewRealm(t, "gate/host")
	acceptor := realm.Acceptor()
	realm.version, realm.keys.Entries[0].KVNO = 7, 7 // while the keytab says 1

	_, token, err := realm.Ticket("alice").Initiate()
	realm.must(err)
	if _, _, _, err := acceptor.Accept(token); err != nil {
		t.Error(err)
	}
	realm.must(realm.logInWith("kdc = " + realm.serve(realm.grant)))
}

func TestARealmMayHaveABlockOfLocalNames(t *testing.T) {
	realm := NewRealm(t, "gate/host")
	realm.must(realm.logInWith("auth_to_local_names = {\n alice/admin = root\n}\nkdc = " + realm.serve(realm.grant)))
}
