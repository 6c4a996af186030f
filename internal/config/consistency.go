package config

import (
	"fmt"
	"time"
)

// Consistency says how fresh a metastore's cached answers are. The zero value is strict.
type Consistency struct {
	Off    bool     // nothing is cached
	Within Duration // an answer may be this much older than the source's
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Consistency) UnmarshalText(text []byte) error {
	var within Duration
	switch word := string(text); {
	case word == "strict":
		*c = Consistency{}
	case word == "off", word == "false": // tools that rewrite YAML turn off into false
		*c = Consistency{Off: true}
	case within.UnmarshalText(text) == nil && within > 0:
		*c = Consistency{Within: within}
	default:
		return fmt.Errorf("want strict, off or a duration above 0, such as 2s, got %q", text)
	}
	return nil
}

// String returns c as the file spells it.
func (c Consistency) String() string {
	switch {
	case c.Off:
		return "off"
	case c.Within > 0:
		return time.Duration(c.Within).String()
	default:
		return "strict"
	}
}
