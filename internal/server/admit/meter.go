package admit

import (
	"io"

	"github.com/lakegate/lakegate/internal/errs"
)

// allowance is how much of each request is not counted. The other limits bound
// the sum of that, and it lets ordinary commits through a flood of large ones.
const allowance = 32 << 10

// Meter takes the bytes of a request from a budget as they arrive.
type Meter struct {
	share       *Share
	src         io.Reader
	read, taken int64
}

// Meter returns src, with a Read that fails once the memory is used up. [Meter.Release] must follow.
func (s *Share) Meter(src io.Reader) *Meter { return &Meter{share: s, src: src} }

func (m *Meter) Read(p []byte) (int, error) {
	n, err := m.src.Read(p)
	m.read += int64(n)
	if due := m.read - allowance - m.taken; due > 0 && m.share != nil {
		if refusal := m.take(due); refusal != nil {
			m.Release() // now, so that of several which do not fit together, one does
			return 0, refusal
		}
	}
	return n, err
}

// take lets a share hold no more than it leaves free. So one has half at most, and there is always some for the next.
func (m *Meter) take(n int64) error {
	s, b := m.share, m.share.budget
	m.taken += n
	own, all, limit := s.held.Add(n), b.held.Add(n), b.limits.Load().Memory
	switch {
	case m.taken > limit/2:
		return errs.TooLarge.Errorf("the request is larger than half of limits.%s, %d bytes", limitMemory, limit)
	case own > limit-all:
		return b.refuse(limitMemory, "the requests to %s hold %d bytes", s.owner, own)
	}
	return nil
}

// Release gives back all that has been read, and starts on the next request. It does nothing to a nil Meter.
func (m *Meter) Release() {
	if m == nil {
		return
	}
	if m.taken > 0 {
		m.share.held.Add(-m.taken)
		m.share.budget.held.Add(-m.taken)
	}
	m.read, m.taken = 0, 0
}
