package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Size is a number of bytes, written as 1048576, 512KiB, 64MiB or 1.5GB.
type Size int64

// MiB is a mebibyte.
const MiB Size = 1 << 20

var (
	sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]*)$`)
	sizeUnits  = map[string]float64{
		"": 1, "b": 1,
		"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	if m := sizeSyntax.FindStringSubmatch(strings.ToLower(string(text))); m != nil {
		number, err := strconv.ParseFloat(m[1], 64)
		unit, known := sizeUnits[m[2]]
		fractionOfByte := unit == 1 && strings.Contains(m[1], ".")
		if size := number * unit; err == nil && known && !fractionOfByte && size < math.MaxInt64/2 {
			*s = Size(size)
			return nil
		}
	}
	return fmt.Errorf("want a size, such as 64MiB, got %q", text)
}

// Duration is a span of time, written as 500ms, 30s, 1h30m or 7d.
type Duration time.Duration

var daysSyntax = regexp.MustCompile(`^(\d{1,5})d(.*)$`)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	spelled := string(text)
	if m := daysSyntax.FindStringSubmatch(spelled); m != nil {
		days, _ := strconv.Atoi(m[1]) // five digits at most
		spelled = strconv.Itoa(24*days) + "h" + m[2]
	}
	parsed, err := time.ParseDuration(spelled)
	if err != nil || parsed < 0 {
		return fmt.Errorf("want a duration, such as 30s, 5m or 7d, got %q", text)
	}
	*d = Duration(parsed)
	return nil
}
