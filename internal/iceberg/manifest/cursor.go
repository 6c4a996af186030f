package manifest

import "encoding/binary"

// A cursor reads Avro's values from a block. Once it has failed it is at the
// end, where every value is zero.
type cursor struct {
	data   []byte
	at     int
	failed bool
}

func (c *cursor) fail() { c.at, c.failed = len(c.data), true }

func (c *cursor) long() int64 {
	n, width := binary.Varint(c.data[c.at:])
	if width <= 0 {
		c.fail()
		return 0
	}
	c.at += width
	return n
}

func (c *cursor) skipLong() {
	for at := c.at; at < len(c.data); at++ {
		if c.data[at] < 0x80 {
			c.at = at + 1
			return
		}
	}
	c.fail()
}

// count returns n if that many bytes are left. No item of a manifest is empty,
// so that bounds a number of items too.
func (c *cursor) count(n int64) int {
	if n < 0 || n > int64(len(c.data)-c.at) {
		c.fail()
		return 0
	}
	return int(n)
}

func (c *cursor) take(n int64) []byte {
	length := c.count(n)
	c.at += length
	return c.data[c.at-length : c.at]
}

func (c *cursor) sized() []byte { return c.take(c.long()) }

// skipSized spares the common value, whose length is one byte, three calls.
func (c *cursor) skipSized() {
	if at := c.at; at < len(c.data) && c.data[at]&0x81 == 0 {
		if c.at = at + 1 + int(c.data[at]>>1); c.at <= len(c.data) {
			return
		}
		c.at = at
	}
	c.sized()
}

// items returns how many items of an array or map must be stepped over before
// the next call, or 0 at its end. It jumps any that come with their size.
func (c *cursor) items() int {
	n := c.long()
	for ; n < 0; n = c.long() {
		c.sized()
	}
	return c.count(n)
}
