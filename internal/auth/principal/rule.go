package principal

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Rule is DEFAULT, or RULE:[COMPONENTS:FORMAT](FILTER)s/FROM/TO/g/L, of which all after the bracket is optional.
type Rule struct {
	components int // 0 for DEFAULT
	format     string
	filter     *regexp.Regexp // nil for any
	from       *regexp.Regexp // nil for no substitution
	to         string
	global     bool
	lower      bool
}

var (
	ruleSyntax = regexp.MustCompile(`^(?:DEFAULT|RULE:\[([12]):([^\]]*)\](?:\((.*?)\))?(?:s/([^/]*)/([^/]*)/(g)?)?)/?(L)?(?:\s+|$)`)
	reference  = regexp.MustCompile(`\$(\d+)`)
)

// ParseRules reads rules with white space between them, as hadoop.security.auth_to_local has them.
func ParseRules(text string) (rules []Rule, _ error) {
	for text = strings.TrimSpace(text); text != ""; {
		m := ruleSyntax.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("want DEFAULT or a rule such as RULE:[1:$1@$0](.*@EXAMPLE.COM)s/@.*//, got %q", strings.Fields(text)[0])
		}
		rule, err := newRule(m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", strings.TrimSpace(m[0]), err)
		}
		rules, text = append(rules, rule), text[len(m[0]):]
	}
	return rules, nil
}

// newRule takes the groups of ruleSyntax.
func newRule(m []string) (r Rule, err error) {
	// In Java, $1x is the first group and an x.
	r = Rule{format: m[2], to: reference.ReplaceAllString(m[5], "$${$1}"), global: m[6] != "", lower: m[7] != ""}
	r.components, _ = strconv.Atoi(m[1])
	for _, ref := range reference.FindAllString(r.format, -1) {
		if partOf(ref) > r.components {
			return r, fmt.Errorf("the principal has no component %s", ref)
		}
	}
	if filter := m[3]; filter != "" {
		if _, err = regexp.Compile(filter); err != nil { // alone, so that it cannot close the group around it
			return r, err
		}
		if r.filter, err = regexp.Compile("^(?:" + filter + ")$"); err != nil {
			return r, err
		}
	}
	if from := m[4]; from != "" {
		r.from, err = regexp.Compile(from)
	}
	return r, err
}

func partOf(ref string) int {
	i, _ := strconv.Atoi(ref[1:]) // too many digits give the greatest int
	return i
}

// apply takes a principal's realm, and then its components.
func (r Rule) apply(parts []string, defaultRealm string) (user string, applies bool) {
	if r.components == 0 {
		return parts[1], parts[0] == defaultRealm
	}
	if r.components != len(parts)-1 {
		return "", false
	}
	user = reference.ReplaceAllStringFunc(r.format, func(ref string) string { return parts[partOf(ref)] })
	if r.filter != nil && !r.filter.MatchString(user) {
		return "", false
	}
	if user = r.substitute(user); r.lower {
		user = strings.ToLower(user)
	}
	return user, true
}

func (r Rule) substitute(s string) string {
	if r.from == nil {
		return s
	}
	if r.global {
		return r.from.ReplaceAllString(s, r.to)
	}
	first := r.from.FindStringSubmatchIndex(s)
	if first == nil {
		return s
	}
	return string(r.from.ExpandString([]byte(s[:first[0]]), r.to, s, first)) + s[first[1]:]
}
