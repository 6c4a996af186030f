package auth

import (
	"fmt"
	"slices"
)

// Level is how much a grant allows. Each includes those before it.
type Level uint8

// The levels. The zero Level allows nothing.
const (
	Read Level = iota + 1
	Write
	Admin
)

var levelNames = []string{"nothing", Read: "read", Write: "write", Admin: "admin"}

// String returns the level as the configuration spells it.
func (l Level) String() string { return levelNames[l] }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Level) UnmarshalText(text []byte) error {
	i := slices.Index(levelNames, string(text))
	if i < int(Read) {
		return fmt.Errorf("want read, write or admin, got %q", text)
	}
	*l = Level(i)
	return nil
}
