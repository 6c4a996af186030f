package wire

// SetMaxSize changes the limit, from the next message on.
func (r *Reader) SetMaxSize(maxSize int64) { r.maxSize = maxSize }
