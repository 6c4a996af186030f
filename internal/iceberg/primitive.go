package iceberg

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Primitive is a type that holds no fields, by its canonical name: "long",
// "decimal(9, 2)", "fixed[16]", "variant".
type Primitive string

// sinceFormat has each family of primitives, and the format that brought it.
var sinceFormat = map[string]int32{
	"boolean": 1, "int": 1, "long": 1, "float": 1, "double": 1, "decimal": 1, "date": 1, "time": 1,
	"timestamp": 1, "timestamptz": 1, "string": 1, "uuid": 1, "fixed": 1, "binary": 1,
	"timestamp_ns": 3, "timestamptz_ns": 3, "unknown": 3, "variant": 3, "geometry": 3, "geography": 3,
}

var (
	fixedPattern     = regexp.MustCompile(`^(?i)fixed\[\s*(\d{1,9})\s*\]$`)
	decimalPattern   = regexp.MustCompile(`^(?i)decimal\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)$`)
	geometryPattern  = regexp.MustCompile(`^(?i)geometry\s*\(\s*([^)\s][^)]*?)\s*\)$`)
	geographyPattern = regexp.MustCompile(`^(?i)geography\s*\(\s*([^,\s][^,]*?)\s*(?:,\s*(\w+)\s*)?\)$`)

	edgeAlgorithms = []string{"spherical", "vincenty", "thomas", "andoyer", "karney"}
)

const (
	defaultCRS   = "OGC:CRS84"
	maxPrecision = 38
)

func parsePrimitive(name string) (Primitive, error) {
	if lower := strings.ToLower(name); sinceFormat[lower] > 0 && lower != "decimal" && lower != "fixed" {
		return Primitive(lower), nil
	}
	if m := decimalPattern.FindStringSubmatch(name); m != nil {
		if atoi(m[1]) > maxPrecision {
			return "", invalid("Decimals with precision larger than %d are not supported: %s", maxPrecision, m[1])
		}
		return Primitive(fmt.Sprintf("decimal(%d, %d)", atoi(m[1]), atoi(m[2]))), nil
	}
	if m := fixedPattern.FindStringSubmatch(name); m != nil {
		return Primitive(fmt.Sprintf("fixed[%d]", atoi(m[1]))), nil
	}
	if m := geometryPattern.FindStringSubmatch(name); m != nil {
		if m[1] == defaultCRS {
			return "geometry", nil
		}
		return Primitive("geometry(" + m[1] + ")"), nil
	}
	if m := geographyPattern.FindStringSubmatch(name); m != nil {
		switch algorithm := cmp.Or(strings.ToLower(m[2]), "spherical"); {
		case m[1] == defaultCRS && algorithm == "spherical":
			return "geography", nil
		case slices.Contains(edgeAlgorithms, algorithm):
			return Primitive("geography(" + m[1] + ", " + algorithm + ")"), nil
		}
	}
	return "", invalid("unknown type %.64q", name)
}

// atoi is for digits that a pattern has bounded.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// family returns the name of t without its parameters.
func family(t Type) string {
	switch t := t.(type) {
	case Primitive:
		return withoutParameters(string(t))
	case *List:
		return "list"
	case *Map:
		return "map"
	case *Struct:
	}
	return "struct"
}

func withoutParameters(name string) string {
	if i := strings.IndexAny(name, "(["); i >= 0 {
		return name[:i]
	}
	return name
}

// isScalar reports whether t can identify, partition or sort rows.
func isScalar(t Type) bool {
	_, ok := t.(Primitive)
	return ok && t != Primitive("variant")
}
