package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/lakegate/lakegate/internal/errs"
)

// MaxDepth is how deep structs and containers may nest. A message's body is the first level.
const MaxDepth = 256

// maxName bounds a method's name, so that another protocol's greeting is not awaited as one.
const maxName = 255

// freeItems is how many items a message may have whatever its size.
const freeItems = 64 << 10

// chunkSize is the most memory that is taken ahead of the bytes that fill it.
const chunkSize = 32 << 10

// Reader reads messages from a stream. It checks a message as it arrives and
// builds the tree only then, so a bad one costs no more than the bytes it sent.
type Reader struct {
	// Spools, if set, selects by name the messages whose first long list of structs becomes a [Spooled].
	Spools func(name string) bool

	src       *bufio.Reader
	transport Transport
	maxSize   int64

	buf      []byte  // the message so far, less what is spooled
	frame    int64   // its declared length, if framed
	header   Message // as much of it as is known
	items    int64   // of its containers so far
	maySpool bool
	spool    Spooled
	spoolAt  int   // where in buf its items would start
	err      error // once set, all steps do nothing
}

// NewReader returns a Reader that refuses messages of more than maxSize bytes.
func NewReader(src io.Reader, transport Transport, maxSize int64) *Reader {
	return &Reader{src: bufio.NewReader(src), transport: transport, maxSize: maxSize}
}

// SetMaxSize changes the limit, from the next message on.
func (r *Reader) SetMaxSize(maxSize int64) { r.maxSize = maxSize }

// Detect waits for the start of the next message, and adopts its transport.
func (r *Reader) Detect() (Transport, error) {
	start, err := r.src.Peek(5)
	if err != nil {
		return r.transport, err
	}
	// A frame's length is followed by a header, and a bare name's by a letter.
	if r.transport = Plain; start[0] < 0x80 && (start[4] == 0 || start[4] >= 0x80) {
		r.transport = Framed
	}
	return r.transport, nil
}

// Await waits until a message has begun to arrive.
func (r *Reader) Await() error {
	if r.err == nil {
		_, r.err = r.src.Peek(1)
	}
	return r.err
}

// Read returns the next message, or io.EOF if the stream ends between messages.
// One that is past a limit is errs.TooLarge, and a malformed one errs.Invalid.
// Every error is final, because the next message cannot be found. It comes
// with as much of the header as was read, for a refusal to be addressed to.
func (r *Reader) Read() (Message, error) {
	if err := r.Await(); err != nil {
		return Message{}, err
	}
	if r.transport == Framed {
		r.scanFrame()
	} else {
		r.scanMessage()
	}
	m, d := r.header, decoder{rest: r.buf, spool: r.spool, afterSpool: len(r.buf) - r.spoolAt}
	if r.buf = r.buf[:0]; cap(r.buf) > chunkSize {
		r.buf = nil // an idle connection should not keep its largest message
	}
	r.header, r.spool = Message{}, Spooled{}
	if r.err != nil {
		return m, r.err
	}
	d.next(uint32(m.headerSize()))
	m.Body = d.fields()
	return m, nil
}

// size is the length of the message so far.
func (r *Reader) size() int64 { return int64(len(r.buf)) + r.spool.size }

func (r *Reader) scanFrame() {
	var header [4]byte
	r.fill(header[:])
	r.frame = int64(binary.BigEndian.Uint32(header[:]))
	if r.frame > r.maxSize {
		r.tooLarge()
	}
	r.scanMessage()
	if spare := r.frame - r.size(); spare > 0 {
		r.malformed("its frame has %d bytes to spare", spare)
	}
}

func (r *Reader) scanMessage() {
	m := &r.header
	switch head := r.uint32(); {
	case head&^0xff == version1:
		m.Kind = Kind(head)
		m.Name = r.name(r.length())
	case int32(head) >= 0: // no version: this is the length of the name
		m.Unversioned = true
		m.Name = r.name(int64(head))
		m.Kind = Kind(r.byte())
	default:
		r.malformed("%#x does not start a message of the binary protocol", head)
	}
	if m.Kind < Call || m.Kind > Oneway {
		r.malformed("unknown kind of message %d", m.Kind)
	}
	m.Seq = int32(r.uint32())
	r.maySpool = r.Spools != nil && r.Spools(m.Name)
	r.items = 0
	r.scan(TypeStruct, 1)
	// Each item takes 16 bytes or more in the tree. The metastore's API has none shorter than 4 on the wire.
	if r.items > freeItems+r.size()/4 {
		r.fail(errs.TooLarge.Errorf("Thrift message has %d items in %d bytes, and the limit is one for every 4", r.items, r.size()))
	}
}

func (r *Reader) name(length int64) string {
	if r.expect(length); length > maxName {
		r.malformed("a name of %d bytes does not start a message of the binary protocol", length)
	}
	if !r.take(length) {
		return ""
	}
	return string(r.buf[len(r.buf)-int(length):])
}

func (r *Reader) scan(t Type, depth int) {
	switch t {
	case TypeBool:
		if b := r.byte(); b > 1 {
			r.malformed("%d is not a bool", b)
		}
	case TypeI8:
		r.take(1)
	case TypeI16:
		r.take(2)
	case TypeI32:
		r.take(4)
	case TypeI64, TypeDouble:
		r.take(8)
	case TypeUUID:
		r.take(16)
	case TypeString:
		r.take(r.length())
	case TypeStruct:
		r.enter(depth)
		for t := Type(r.byte()); t != typeStop; t = Type(r.byte()) {
			r.take(2)
			r.scan(t, depth+1)
		}
	case TypeList, TypeSet:
		if elem := Type(r.byte()); r.maySpool && t == TypeList && elem == TypeStruct {
			r.scanSpooling(depth)
		} else {
			r.scanItems(depth, elem)
		}
	case TypeMap:
		r.scanItems(depth, Type(r.byte()), Type(r.byte()))
	default:
		r.malformed("unknown type %d", t)
	}
}

// scanItems scans a count, and that many groups of values of the given types.
func (r *Reader) scanItems(depth int, types ...Type) {
	r.enter(depth)
	n := r.length()
	r.expect(n) // every item takes a byte at least
	r.items += n
	maySpool := r.maySpool
	r.maySpool = false
	for ; n > 0 && r.err == nil; n-- {
		for _, t := range types {
			r.scan(t, depth+1)
		}
	}
	r.maySpool = maySpool
}

func (r *Reader) enter(depth int) {
	if depth > MaxDepth {
		r.fail(errs.TooLarge.Errorf("Thrift message nests deeper than the limit of %d levels", MaxDepth))
	}
}

func (r *Reader) byte() byte {
	if !r.take(1) {
		return 0
	}
	return r.buf[len(r.buf)-1]
}

func (r *Reader) uint32() uint32 {
	if !r.take(4) {
		return 0
	}
	return binary.BigEndian.Uint32(r.buf[len(r.buf)-4:])
}

func (r *Reader) length() int64 {
	n := int32(r.uint32())
	if n < 0 {
		r.malformed("negative length %d", n)
	}
	return int64(n)
}

// expect fails at once if n more bytes could not belong to the message.
func (r *Reader) expect(n int64) {
	switch size := r.size() + n; {
	case r.transport == Framed && size > r.frame:
		r.malformed("it runs past its frame of %d bytes", r.frame)
	case size > r.maxSize:
		r.tooLarge()
	}
}

// take moves n bytes from the stream to buf.
func (r *Reader) take(n int64) bool {
	if r.err == nil {
		r.expect(n)
	}
	for n > 0 && r.err == nil {
		start, step := len(r.buf), int(min(n, chunkSize))
		r.buf = slices.Grow(r.buf, step)[:start+step]
		r.fill(r.buf[start:])
		n -= int64(step)
	}
	return r.err == nil
}

func (r *Reader) fill(b []byte) {
	if r.err != nil {
		return
	}
	if _, r.err = io.ReadFull(r.src, b); errors.Is(r.err, io.EOF) {
		r.err = io.ErrUnexpectedEOF
	}
}

func (r *Reader) tooLarge() {
	r.fail(errs.TooLarge.Errorf("Thrift message is larger than the limit of %d bytes", r.maxSize))
}

func (r *Reader) malformed(format string, args ...any) {
	r.fail(errs.Invalid.Errorf("malformed Thrift message: "+format, args...))
}

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}
