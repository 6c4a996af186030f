package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	progressDelay    = time.Second // shorter work shows none
	progressInterval = 200 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// progress keeps one line of a terminal up to date during long work.
type progress struct {
	terminal io.Writer // nil shows nothing

	mu     sync.Mutex
	timer  *time.Timer
	status func() string // nil before the work starts, and after it
	shown  bool
}

func newProgress(terminal io.Writer) *progress { return &progress{terminal: terminal} }

// start shows what status returns, until stop. Another goroutine calls status.
func (p *progress) start(status func() string) {
	if p.terminal == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status, p.timer = status, time.AfterFunc(progressDelay, p.draw)
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status != nil {
		fmt.Fprint(p.terminal, eraseLine, p.status())
		p.shown = true
		p.timer.Reset(progressInterval)
	}
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = nil
	p.erase()
}

func (p *progress) erase() {
	if p.shown {
		fmt.Fprint(p.terminal, eraseLine)
		p.shown = false
	}
}

// above returns a writer of whole lines that takes the progress line out of their way.
func (p *progress) above(w io.Writer) io.Writer {
	return writerFunc(func(lines []byte) (int, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.erase()
		return w.Write(lines)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
