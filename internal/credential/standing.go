package credential

import "time"

// Standing is what an operator may know of a credential. It holds no secret.
type Standing struct {
	Name    string
	Usable  bool      // there is one, and it has neither expired nor been rejected
	Expires time.Time // of the last one obtained; zero if it does not expire
	Renewed time.Time

	Failures int   // since Renewed
	Err      error // of the last failure, which may be from before Renewed
	Failed   time.Time
}

// Standing waits for no renewal, and starts none.
func (m *Manager[T]) Standing() Standing {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.standing
	s.Name, s.Usable = m.opts.Name, m.current.usable()
	return s
}

func (s *Standing) noteSuccess(expires time.Time) {
	s.Expires, s.Renewed, s.Failures = expires, time.Now(), 0
}

func (s *Standing) noteFailure(err error) {
	s.Err, s.Failed = err, time.Now()
	s.Failures++
}
