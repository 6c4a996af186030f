package kerberos

import (
	"encoding/binary"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/lakegate/lakegate/internal/errs"
)

// Initiator is a client that waits for the server to prove itself.
type Initiator struct {
	ticket *Ticket
	sent   types.Authenticator
}

// Initiate returns the token that opens a context with the ticket's service.
func (t *Ticket) Initiate() (*Initiator, []byte, error) {
	sent, err := types.NewAuthenticator(t.client.realm, t.client.name)
	if err != nil {
		return nil, nil, err
	}
	sent.SubKey, sent.SeqNumber = newSubkey(t.key), firstSequence()
	sent.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: wishes()}
	request, err := messages.NewAPReq(t.sealed, t.key, sent)
	if err != nil {
		return nil, nil, err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	message, err := request.Marshal()
	if err != nil {
		return nil, nil, err
	}
	token, err := frame(requestToken, message)
	return &Initiator{ticket: t, sent: sent}, token, err
}

// bindingsSize is that of the hash of channel bindings, of which SASL has none.
const bindingsSize = 16

// wishes is what GSSAPI puts in the place of an authenticator's checksum.
func wishes() []byte {
	const wanted = gssapi.ContextFlagMutual | gssapi.ContextFlagReplay | gssapi.ContextFlagSequence |
		gssapi.ContextFlagConf | gssapi.ContextFlagInteg
	b := binary.LittleEndian.AppendUint32(nil, bindingsSize)
	return binary.LittleEndian.AppendUint32(append(b, make([]byte, bindingsSize)...), wanted)
}

// Finish checks that the server's token answers ours, which only the service could do.
func (i *Initiator) Finish(token []byte) (*Context, error) {
	var proof messages.EncAPRepPart
	err := unframe(replyToken, token, func(message []byte) error {
		var reply messages.APRep
		if err := reply.Unmarshal(message); err != nil {
			return err
		}
		plain, err := crypto.DecryptEncPart(reply.EncPart, i.ticket.key, keyusage.AP_REP_ENCPART)
		if err != nil {
			return err
		}
		return proof.Unmarshal(plain)
	})
	if err != nil || proof.CTime.Unix() != i.sent.CTime.Unix() || proof.Cusec != i.sent.Cusec {
		return nil, errs.Unauthenticated.Errorf("the server did not prove that it is %s", principal{i.ticket.sealed.SName, i.ticket.sealed.Realm})
	}
	key, shared := i.sent.SubKey, byte(0)
	if len(proof.Subkey.KeyValue) > 0 {
		key, shared = proof.Subkey, acceptorSubkey
	}
	return newContext(key, newDirection(shared, i.sent.SeqNumber), newDirection(shared|sentByAcceptor, proof.SequenceNumber))
}
