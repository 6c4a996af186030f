package kerberos

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/lakegate/lakegate/internal/errs"
)

// Acceptor verifies the tickets that clients show for one service. It needs no
// KDC, and reads the keytab for each client, so a new key counts at once.
//
// It refuses a token that it has seen. One that another replica has seen is of no
// use either: each context has a new key, which only the ticket's holder can learn.
type Acceptor struct {
	service principal
	keytab  string
	kdcs    kdcs
	seen    replays
}

// Acceptor returns that of a principal in the login's keytab: by default, the login's own.
func (l *Login) Acceptor(name string) (_ *Acceptor, err error) {
	if l.opts.Keytab == "" {
		return nil, errs.Invalid.Errorf("accepting Kerberos clients takes a keytab, not a ticket cache")
	}
	a := &Acceptor{service: l.self, keytab: l.opts.Keytab, kdcs: l.kdcs}
	if name != "" {
		a.service, err = ownPrincipal(name, l.self.realm, a.keytab)
	}
	return a, err
}

// Accept verifies a client's token, and returns its principal, the context, and the token to answer with.
func (a *Acceptor) Accept(token []byte) (client string, _ *Context, reply []byte, _ error) {
	var request messages.APReq
	if err := unframe(requestToken, token, request.Unmarshal); err != nil {
		return "", nil, nil, errs.Unauthenticated.Errorf("cannot read the Kerberos token: %w", err)
	}
	if err := a.open(&request); err != nil {
		return "", nil, nil, errs.Unauthenticated.Errorf("%w", err)
	}
	ticket, sent := request.Ticket.DecryptedEncPart, request.Authenticator
	owner := principal{ticket.CName, ticket.CRealm}
	if err := a.check(&request, owner); err != nil {
		return "", nil, nil, errs.Unauthenticated.Errorf("the login of %q is refused: %w", owner, err)
	}

	proof := messages.EncAPRepPart{CTime: sent.CTime, Cusec: sent.Cusec, Subkey: newSubkey(ticket.Key), SequenceNumber: firstSequence()}
	context, err := newContext(proof.Subkey, newDirection(acceptorSubkey|sentByAcceptor, proof.SequenceNumber), newDirection(acceptorSubkey, sent.SeqNumber))
	if err != nil {
		return "", nil, nil, err
	}
	reply, err = answer(proof, ticket.Key)
	return owner.String(), context, reply, err
}

// open decrypts the ticket and the authenticator.
func (a *Acceptor) open(request *messages.APReq) error {
	ticket := &request.Ticket
	if named := (principal{ticket.SName, ticket.Realm}); !named.is(a.service) {
		return fmt.Errorf("wrong principal: the ticket is for %.200q, and this service is %s", named, a.service)
	}
	keys, newest, err := keysOf(a.keytab, a.service)
	if err != nil {
		return err
	}
	if !decrypt(ticket, keys) {
		advice := "the keytab is stale, or the ticket is not the KDC's"
		if ticket.EncPart.KVNO < int(newest) {
			advice = "the ticket is older than the keytab: run kinit"
		}
		return fmt.Errorf("no key of %s opens the ticket, which names version %d while the keytab's newest is %d: %s",
			a.service, ticket.EncPart.KVNO, newest, advice)
	}
	if decode(func() error { return request.DecryptAuthenticator(ticket.DecryptedEncPart.Key) }) != nil {
		return errors.New("the authenticator was not made with the ticket's key")
	}
	return nil
}

// decrypt takes a key of any version, as Java does: a keytab that was made from a password has only a guess for that.
func decrypt(ticket *messages.Ticket, keys *keytab.Keytab) (ok bool) {
	for _, e := range keys.Entries {
		if e.Key.KeyType == ticket.EncPart.EType && decode(func() error { return ticket.Decrypt(e.Key) }) == nil {
			return true
		}
	}
	return false
}

func (a *Acceptor) check(request *messages.APReq, owner principal) error {
	sent, skew := request.Authenticator, a.kdcs.conf.LibDefaults.Clockskew
	switch {
	case !owner.is(principal{sent.CName, sent.CRealm}):
		return errors.New("the authenticator names someone else")
	case !owner.isPlain() || owner.name.NameString[0] == "WELLKNOWN":
		return errors.New("the name is anonymous or ambiguous")
	case sent.Cksum.CksumType != chksumtype.GSSAPI:
		return errors.New("the authenticator was not made for GSSAPI")
	case len(request.APOptions.Bytes) == 0 || !types.IsFlagSet(&request.APOptions, flags.APOptionMutualRequired):
		return errors.New("the client must ask for mutual authentication")
	}
	if err := a.kdcs.checkClock("the client", sent.CTime); err != nil {
		return err
	}
	if ok, err := request.Ticket.Valid(skew); !ok {
		return err
	}
	return a.seen.admit(request.EncryptedAuthenticator.Cipher, 2*skew)
}

func answer(proof messages.EncAPRepPart, key types.EncryptionKey) ([]byte, error) {
	plain, err := asn1.Marshal(proof)
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(asn1tools.AddASNAppTag(plain, asnAppTag.EncAPRepPart), key, keyusage.AP_REP_ENCPART, 0)
	if err != nil {
		return nil, err
	}
	message, err := asn1.Marshal(messages.APRep{PVNO: iana.PVNO, MsgType: msgtype.KRB_AP_REP, EncPart: sealed})
	if err != nil {
		return nil, err
	}
	return frame(replyToken, asn1tools.AddASNAppTag(message, asnAppTag.APREP))
}

// maxRemembered bounds one generation of [replays]. A flood of valid logins ends a generation early.
const maxRemembered = 1 << 18

// replays remembers authenticators for one generation at least, and two at most.
type replays struct {
	mu         sync.Mutex
	young, old map[[sha256.Size]byte]bool
	began      time.Time
}

func (r *replays) admit(authenticator []byte, generation time.Duration) error {
	id := sha256.Sum256(authenticator)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.young[id] || r.old[id] {
		return errors.New("the token is a replay")
	}
	if time.Since(r.began) > generation || len(r.young) == maxRemembered {
		r.young, r.old, r.began = map[[sha256.Size]byte]bool{}, r.young, time.Now()
	}
	r.young[id] = true
	return nil
}
