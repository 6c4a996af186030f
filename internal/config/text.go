package config

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// source is the lines of a file, as an editor shows them.
type source []string

// readSource undoes what editors do: a byte order mark, UTF-16, CRLF, and tabs on an empty line.
func readSource(r *report, content []byte) (source, bool) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		r.addAtf(0, "%v", err)
		return nil, false
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), "\n")
	for i, line := range lines {
		// A comment in another encoding does no harm.
		if code, _, _ := strings.Cut(line, "#"); !utf8.ValidString(code) || strings.ContainsRune(code, 0) {
			r.addAtf(i+1, "this is not UTF-8: save the file as UTF-8")
			return nil, false
		}
		if strings.Trim(line, "\t") == "" {
			lines[i] = ""
		}
	}
	return lines, true
}

// parse returns the file's one document, or nil if there is none or it has a mistake.
func (s source) parse(r *report) ast.Node {
	file, err := parser.ParseBytes([]byte(strings.Join(s, "\n")), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		line := syntax.GetToken().Position.Line
		r.addAtf(line, "not valid YAML: %s", s.explain(line, syntax.GetMessage()))
		return nil
	} else if err != nil {
		r.addAtf(0, "not valid YAML")
		return nil
	}
	var body ast.Node
	for _, doc := range file.Docs {
		switch {
		case doc.Body == nil, doc.Body.Type() == ast.DirectiveType:
		case body != nil:
			r.addAtf(lineOf(doc.Body), "a second YAML document starts here, and there may be only one")
			return nil
		default:
			body = doc.Body
		}
	}
	return body
}

var duplicateKey = regexp.MustCompile(`^mapping key (".*") already defined at \[(\d+):\d+]$`)

// explain puts the parser's complaint about a line in the terms of whoever wrote it.
func (s source) explain(line int, complaint string) string {
	if m := duplicateKey.FindStringSubmatch(complaint); m != nil {
		return "the key " + m[1] + " is on line " + m[2] + " too: remove one, or merge them"
	}
	if cause := s.slip(line); cause != "" {
		return cause
	}
	if strings.HasSuffix(complaint, "not allowed in this context") {
		return `this line or the next is indented wrongly, or a value that holds ": " needs quotes`
	}
	return complaint
}

// Slips are hard to see in an editor, and the parser either blames something else or guesses.
var slips = []struct {
	*regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^ *\t`), "this line is indented with a tab: use spaces"},
	{regexp.MustCompile(`^[ -]*([\w-]+:)?\x{a0}`), "this line has a no-break space, as when it is copied from a web page: use a plain one"},
	{regexp.MustCompile("^```"), "this line is Markdown's, and no part of the file: remove it"},
}

// slip returns what is wrong with how a line starts, or "".
func (s source) slip(line int) string {
	for _, slip := range slips {
		if 0 < line && line <= len(s) && slip.MatchString(s[line-1]) {
			return slip.cause
		}
	}
	return ""
}
