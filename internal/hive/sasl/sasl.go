// Package sasl is Thrift's SASL transport, for a client and for a server: a
// negotiation in which a [Mechanism] proves who each side is, and then frames,
// which the mechanism may sign or encrypt.
package sasl

// Protection is what a mechanism does to frames. The values are the bits that
// GSSAPI sends: a set of them is an offer, and the greater is the stronger.
type Protection uint8

// The protections, which Hadoop calls authentication, integrity and privacy.
const (
	Auth     Protection = 1 << iota // nothing
	AuthInt                         // signs them
	AuthConf                        // signs and encrypts them

	AnyProtection = Auth | AuthInt | AuthConf
)

// protections has the strongest first.
var protections = []Protection{AuthConf, AuthInt, Auth}

// Strongest returns the best of an offer, or zero if it holds none that is known.
func (p Protection) Strongest() Protection {
	for _, one := range protections {
		if p&one != 0 {
			return one
		}
	}
	return 0
}

// String returns SASL's name for the strongest in p.
func (p Protection) String() string {
	return map[Protection]string{0: "none", Auth: "auth", AuthInt: "auth-int", AuthConf: "auth-conf"}[p.Strongest()]
}

// Mechanism is one side of one login.
type Mechanism interface {
	// Name is the mechanism's name on the wire, such as "GSSAPI".
	Name() string
	// Step answers the peer's message. A client's first step gets nil, and a
	// server's gets the client's first answer, which may be empty. done says
	// that the peer is proven, and has no more to send. The peer is shown the
	// text of a server's error.
	Step(in []byte) (out []byte, done bool, err error)
	// Layer returns what protects the frames, or nil under [Auth]. It is called once, after the last step.
	Layer() Layer
}

// ClientMechanism also tells which protection it has agreed to, once it is done.
type ClientMechanism interface {
	Mechanism
	Protection() Protection
}

// Layer protects frames, in order. Wrap and Unwrap may run at the same time as
// each other, so they share no state that changes.
type Layer interface {
	// Wrap neither keeps nor changes plain.
	Wrap(plain []byte) ([]byte, error)
	// Unwrap may change frame, and return a part of it.
	Unwrap(frame []byte) ([]byte, error)
	// MaxPlain is the most that may be wrapped at once, for the frame to fit the peer's buffer. It is positive.
	MaxPlain() int
}
