//go:build interop

package door

import (
	"os"
	"regexp"
	"strings"

	"github.com/lakegate/lakegate/interop/rig"
)

// statement is a line of a script. After it may come its rows, each as "> VALUE...", or "! TEXT" from its error.
// With neither it must only succeed.
type statement struct {
	sql     string
	rows    []string
	failure string
}

func (f fixture) readScript(name string) (script []statement) {
	f.Helper()
	text, err := os.ReadFile("testdata/" + name)
	f.ok(err)
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		switch mark, rest, _ := strings.Cut(line, " "); mark {
		case "", "--":
		case ">":
			script[len(script)-1].rows = append(script[len(script)-1].rows, rest)
		case "!":
			script[len(script)-1].failure = rest
		default:
			script = append(script, statement{sql: line})
		}
	}
	return script
}

// anyTime matches seconds since 1970, and Java's dates.
var anyTime = regexp.MustCompile(`\b1\d{9}\b|\w{3} \w{3} \d\d \d\d:\d\d:\d\d \w+ \d{4}`)

// play runs a script, checks what it expects, and returns each statement with its whole answer. Times and the
// catalog's name are masked.
func (f fixture) play(engine *rig.Engine, script []statement, catalog string) (transcript []string) {
	f.Helper()
	for _, s := range script {
		result, err := engine.Try(f.T, strings.ReplaceAll(s.sql, "$CATALOG", catalog))
		if (err != nil) != (s.failure != "") || err != nil && !strings.Contains(err.Error(), s.failure) {
			f.Fatalf("%s: %s\ngot the error %v, want %q", catalog, s.sql, err, s.failure)
		}
		var answer []string
		for _, row := range result {
			answer = append(answer, strings.Join(row, " "))
		}
		if s.rows != nil {
			f.equal(catalog+": "+s.sql, answer, s.rows)
		}
		if err != nil {
			answer = append(answer, err.Error())
		}
		transcript = append(transcript, s.sql)
		for _, line := range answer {
			transcript = append(transcript, anyTime.ReplaceAllString(strings.ReplaceAll(line, catalog, "$CATALOG"), "TIME"))
		}
	}
	return transcript
}
