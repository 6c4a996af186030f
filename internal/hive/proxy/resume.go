package proxy

// Resume returns a session of p that goes on from one of another proxy, with all that its client has said.
func (p *Proxy) Resume(s *Session) *Session {
	resumed := *s // a load of the old session may still be running
	resumed.Proxy = p
	return &resumed
}
