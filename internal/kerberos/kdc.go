package kerberos

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"
)

const (
	// kdcTimeout is how long one KDC may take before the next is tried.
	kdcTimeout = 5 * time.Second
	maxReply   = 1 << 16
)

// kdcs are the key distribution centres of every realm. gokrb5's client would reach
// them too, but it cannot be cancelled, and it turns their error codes into text.
type kdcs struct{ conf *config.Config }

// ask returns the reply of the first KDC that gives one. A refusal is a [messages.KRBError].
func (k kdcs) ask(ctx context.Context, realm string, request interface{ Marshal() ([]byte, error) }) ([]byte, error) {
	out, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	addresses, err := k.addresses(realm)
	if err != nil {
		return nil, fmt.Errorf("no KDC is known for the realm %s: check [realms] in krb5.conf: %w", realm, err)
	}
	var failures []string
	for _, network := range []string{"tcp", "udp"} {
		for _, address := range addresses {
			reply, err := roundTrip(ctx, network, address, out)
			if err == nil {
				// One that is out of service may have lost its directory, which the next still has.
				if err = refusalIn(reply); !refusedWith(err, errorcode.KDC_ERR_SVC_UNAVAILABLE) {
					return reply, err
				}
			}
			failures = append(failures, fmt.Sprintf("%s over %s: %v", address, network, err))
		}
	}
	return nil, fmt.Errorf("the KDC of %s is unreachable: %s", realm, strings.Join(failures, "; "))
}

// refusalIn returns nil if a reply is not one.
func refusalIn(reply []byte) error {
	var refusal messages.KRBError
	if decode(func() error { return refusal.Unmarshal(reply) }) == nil {
		return refusal
	}
	return nil
}

func (k kdcs) addresses(realm string) (addresses []string, _ error) {
	for _, r := range k.conf.Realms {
		if r.Realm == realm && len(r.KDC) > 0 {
			return r.KDC, nil // in the file's order, which GetKDCs would shuffle in place
		}
	}
	_, ranked, err := k.conf.GetKDCs(realm, true)
	for _, rank := range slices.Sorted(maps.Keys(ranked)) {
		addresses = append(addresses, ranked[rank])
	}
	return addresses, err
}

func roundTrip(ctx context.Context, network, address string, request []byte) (_ []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, kdcTimeout, errors.New("no answer within "+kdcTimeout.String()))
	defer cancel()
	defer func() {
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
	}()
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()

	if network == "tcp" {
		request = append(binary.BigEndian.AppendUint32(nil, uint32(len(request))), request...)
	}
	if _, err := socket.Write(request); err != nil {
		return nil, err
	}
	reply := make([]byte, maxReply)
	if network == "udp" {
		n, err := socket.Read(reply)
		return reply[:n], err
	}
	var size uint32
	if err := binary.Read(socket, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxReply {
		return nil, errors.New("the reply is not a KDC's")
	}
	n, err := io.ReadFull(socket, reply[:size])
	return reply[:n], err
}
