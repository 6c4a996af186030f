package iceberg

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A transform derives a partition or sort value from a column. One that is
// not known is kept as written and applies to anything, as the spec asks.
type transform string

var (
	timestamps = []string{"timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns"}
	calendar   = append([]string{"date"}, timestamps...)

	// sourceFamilies has the types that each choosy transform takes.
	sourceFamilies = map[string][]string{
		"bucket[":   append([]string{"int", "long", "decimal", "time", "string", "uuid", "fixed", "binary"}, calendar...),
		"truncate[": {"int", "long", "decimal", "string", "binary"},
		"year":      calendar,
		"month":     calendar,
		"day":       calendar,
		"hour":      timestamps,
	}

	widthPattern = regexp.MustCompile(`^(bucket\[|truncate\[)(\d+)\]$`)
)

// UnmarshalText gives a known transform its canonical spelling.
func (t *transform) UnmarshalText(text []byte) error {
	switch lower := strings.ToLower(string(text)); lower {
	case "identity", "void", "year", "month", "day", "hour":
		*t = transform(lower)
	default:
		*t = transform(text)
		if m := widthPattern.FindStringSubmatch(lower); m != nil {
			width, err := strconv.ParseInt(m[2], 10, 32)
			if err != nil || width == 0 {
				return invalid("the number in %.64s must be a positive 32-bit integer", text)
			}
			*t = transform(fmt.Sprintf("%s%d]", m[1], width))
		}
	}
	return nil
}

func (t transform) checkSource(source column) error {
	name, from := string(t), family(source.Type)
	if m := widthPattern.FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	families, choosy := sourceFamilies[name]
	if choosy && !slices.Contains(families, from) ||
		t == "identity" && (from == "variant" || from == "geometry" || from == "geography") {
		return invalid("Invalid source type %s for transform: %s (column %s)", from, t, source.path)
	}
	return nil
}
