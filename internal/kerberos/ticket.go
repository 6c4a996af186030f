package kerberos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/patype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// ciphers are those whose GSSAPI tokens RFC 4121 defines, in the order that MIT prefers.
var ciphers = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
	etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// Ticket proves a client to one service. It holds a key: never print it.
type Ticket struct {
	client  principal
	sealed  messages.Ticket
	key     types.EncryptionKey
	expires time.Time
}

// Expires returns the end of the ticket's life.
func (t *Ticket) Expires() time.Time { return t.expires }

func newTicket(client principal, reply messages.KDCRepFields) *Ticket {
	part := reply.DecryptedEncPart
	return &Ticket{client: client, sealed: reply.Ticket, key: part.Key, expires: part.EndTime}
}

// logIn obtains a ticket-granting ticket with the newest keys that a keytab has now.
func (k kdcs) logIn(ctx context.Context, client principal, path string) (*Ticket, error) {
	all, version, err := keysOf(path, client)
	if err != nil {
		return nil, err
	}
	request, err := messages.NewASReqForTGT(client.realm, k.conf, client.name)
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	request.ReqBody.EType = nil
	for _, cipher := range ciphers {
		for _, e := range all.Entries {
			if e.KVNO == version && e.Key.KeyType == cipher {
				keys.Entries, request.ReqBody.EType = append(keys.Entries, e), append(request.ReqBody.EType, cipher)
			}
		}
	}
	if len(keys.Entries) == 0 {
		return nil, fmt.Errorf("the keytab %s has no AES key for %s", path, client)
	}
	stale := fmt.Errorf("the keytab %s is stale: its key for %s, of version %d, is not the one that the KDC has", path, client, version)

	answer, err := k.ask(ctx, client.realm, &request)
	if refusal, ok := errors.AsType[messages.KRBError](err); ok && refusal.ErrorCode == errorcode.KDC_ERR_PREAUTH_REQUIRED {
		if request.PAData, err = proveKey(keys, refusal); err == nil {
			answer, err = k.ask(ctx, client.realm, &request)
		}
	}
	if refusedWith(err, errorcode.KDC_ERR_PREAUTH_FAILED, errorcode.KRB_AP_ERR_BAD_INTEGRITY) {
		return nil, stale
	} else if err != nil {
		return nil, k.explain(err, client)
	}

	var reply messages.ASRep
	if err := decode(func() error { return reply.Unmarshal(answer) }); err != nil {
		return nil, fmt.Errorf("cannot read the KDC's reply: %w", err)
	}
	reply.EncPart.KVNO = 0 // or gokrb5 would not try the right key under a wrong version
	own := credentials.NewFromPrincipalName(client.name, client.realm).WithKeytab(keys)
	if decode(func() error { _, err := reply.DecryptEncPart(own); return err }) != nil {
		return nil, stale
	}
	if err := k.checkClock("the KDC", reply.DecryptedEncPart.AuthTime); err != nil {
		return nil, err
	}
	if ok, err := reply.Verify(k.conf, own, request); !ok {
		return nil, fmt.Errorf("the KDC's reply does not answer the request: %w", err)
	}
	return newTicket(client, reply.KDCRepFields), nil
}

// proveKey encrypts the time, with the key that the KDC's demand names.
func proveKey(keys *keytab.Keytab, demand messages.KRBError) (types.PADataSequence, error) {
	key := keys.Entries[0]
	var hints types.PADataSequence
	_ = decode(func() error { return hints.Unmarshal(demand.EData) }) // without hints, the first key is the best guess
	for _, hint := range hints {
		if wanted, err := hint.GetETypeInfo2(); err == nil && len(wanted) > 0 {
			for _, e := range keys.Entries {
				if e.Key.KeyType == wanted[0].EType {
					key = e
				}
			}
		}
	}
	now, err := types.GetPAEncTSEncAsnMarshalled()
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(now, key.Key, keyusage.AS_REQ_PA_ENC_TIMESTAMP, int(key.KVNO))
	if err != nil {
		return nil, err
	}
	proof, err := sealed.Marshal()
	return types.PADataSequence{{PADataType: patype.PA_ENC_TIMESTAMP, PADataValue: proof}}, err
}

// buy obtains a ticket for a service of the client's realm, or of one that trusts it directly.
func (k kdcs) buy(ctx context.Context, granting *Ticket, service principal) (_ *Ticket, err error) {
	client := granting.client
	if service.realm != client.realm {
		if granting, err = k.buy(ctx, granting, grantor(service.realm, client.realm)); err != nil {
			return nil, err
		}
	}
	conf := *k.conf
	conf.LibDefaults.DefaultTGSEnctypeIDs = ciphers
	request, err := messages.NewTGSReq(client.name, service.realm, &conf, granting.sealed, granting.key, service.name, false)
	if err != nil {
		return nil, err
	}
	answer, err := k.ask(ctx, service.realm, &request)
	if err != nil {
		return nil, k.explain(err, service)
	}
	var reply messages.TGSRep
	if err := decode(func() error { return errors.Join(reply.Unmarshal(answer), reply.DecryptEncPart(granting.key)) }); err != nil {
		return nil, fmt.Errorf("cannot read the KDC's reply: %w", err)
	}
	// Not gokrb5's Verify, which takes an old login for clock skew if the reply has no start time.
	if part := reply.DecryptedEncPart; part.Nonce != request.ReqBody.Nonce || !service.is(principal{part.SName, part.SRealm}) {
		return nil, fmt.Errorf("the KDC answered a request for %s with a ticket for %s", service, principal{part.SName, part.SRealm})
	}
	return newTicket(client, reply.KDCRepFields), nil
}

func refusedWith(err error, codes ...int32) bool {
	refusal, ok := errors.AsType[messages.KRBError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// explain words a KDC's refusal of a request about p.
func (k kdcs) explain(err error, p principal) error {
	refusal, ok := errors.AsType[messages.KRBError](err)
	if !ok {
		return err
	}
	if refusedWith(err, errorcode.KDC_ERR_C_PRINCIPAL_UNKNOWN, errorcode.KDC_ERR_S_PRINCIPAL_UNKNOWN) {
		return fmt.Errorf("wrong principal: the KDC does not know %s", p)
	}
	if skew := k.checkClock("the KDC", refusal.STime); skew != nil { // whatever code it led to
		return skew
	}
	return fmt.Errorf("the KDC refused a ticket for %s: %w", p, err)
}

// checkClock fails if a time that another machine has just read is too far from ours.
func (k kdcs) checkClock(whose string, theirs time.Time) error {
	if apart, limit := time.Since(theirs).Abs(), k.conf.LibDefaults.Clockskew; apart > limit {
		return fmt.Errorf("clock skew: the clocks of lakegate and %s are %s apart, and the limit is %s", whose, apart.Round(time.Second), limit)
	}
	return nil
}
