package certs

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
)

// followed is the last good value that some files have held. They are read at
// each use, which costs little beside a handshake and misses no change.
type followed[T any] struct {
	files []string
	parse func(contents []string) (T, error)
	log   *slog.Logger

	mu       sync.Mutex
	value    T
	contents []string // that value was made of
	failure  string   // the last one that was logged
}

func follow[T any](log *slog.Logger, files []string, parse func([]string) (T, error)) (*followed[T], error) {
	f := &followed[T]{files: files, parse: parse, log: log}
	_, err := f.reload()
	return f, err
}

func (f *followed[T]) current() T {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed, err := f.reload()
	if changed {
		f.log.Info("reloaded certificates", "files", f.files)
	}
	if err == nil {
		f.failure = ""
	} else if f.failure != err.Error() {
		f.failure = err.Error()
		f.log.Warn("certificates could not be reloaded, so the old ones stay in use", "error", err)
	}
	return f.value
}

func (f *followed[T]) reload() (changed bool, _ error) {
	var contents []string
	for _, file := range f.files {
		content, err := os.ReadFile(file)
		if err != nil {
			return false, err
		}
		contents = append(contents, string(content))
	}
	if slices.Equal(contents, f.contents) {
		return false, nil
	}
	value, err := f.parse(contents)
	if err != nil {
		return false, fmt.Errorf("%s: %w", strings.Join(f.files, " and "), err)
	}
	f.value, f.contents = value, contents
	return true, nil
}
