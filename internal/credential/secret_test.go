package credential_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"pgregory.net/rapid"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

const marker = "MARKER"

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func fileSecret(t *testing.T, content string) (s credential.Secret, path string) {
	t.Helper()
	path = writeFile(t, filepath.Join(t.TempDir(), "secret"), content)
	s, err := credential.ParseSecret("${file:" + path + "}")
	if err != nil {
		t.Fatal(err)
	}
	return s, path
}

func TestExpand(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("NAME", "value")
	t.Setenv("EMPTY", "")
	t.Setenv("NESTED", "${NAME}")
	writeFile(t, "unix", "line\n\n")
	writeFile(t, "dos", "line\r\n")
	for text, want := range map[string]string{
		"":                  "",
		"$NAME and $$ {}":   "$NAME and $$ {}",
		"a${NAME}b${NAME}":  "avaluebvalue",
		"${EMPTY}":          "",
		"${NESTED}":         "${NAME}",
		"$${NAME} ${NAME}":  "${NAME} value",
		"<${file:unix}>":    "<line\n>",
		"${file:dos}":       "line",
		"unclosed $${ here": "unclosed ${ here",
	} {
		if got, err := credential.Expand(text); got != want || err != nil {
			t.Errorf("Expand(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestBadTemplateIsNamedButNotQuoted(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "empty", "\n")
	writeFile(t, "huge", strings.Repeat(marker, 1<<18))
	for template, want := range map[string]string{
		marker + "${LAKEGATE_UNSET}": "LAKEGATE_UNSET is not set",
		marker + "${file:absent}":    "${file:absent}",
		"${file:.}":                  "directory",
		"${file:huge}":               "larger than 1 MiB",
		"${file:empty}":              "${file:empty} is empty",
		"${" + marker:                "not closed",
		"${" + marker + "/+}":        "${NAME} or ${file:PATH}",
		"${}":                        "${NAME} or ${file:PATH}",
	} {
		_, err := credential.ParseSecret(template)
		if !errs.Is(err, errs.Invalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), marker) {
			t.Errorf("ParseSecret(%q): %v; want an invalid error with %q and no secret", template, err, want)
		}
	}
}

func TestNewSecretHoldsAnyValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.SampledFrom([]rune("${}a"))).Draw(t, "value")
		if got, err := credential.NewSecret(value).Reveal(); got != value || err != nil {
			t.Fatalf("Reveal() = %q, %v", got, err)
		}
	})
}

func TestRevealReadsTheFileAgain(t *testing.T) {
	s, path := fileSecret(t, "old\n")
	writeFile(t, path, "new\n")
	if got, err := s.Reveal(); got != "new" || err != nil {
		t.Errorf("Reveal() = %q, %v; want the new content", got, err)
	}
}

func TestSecretIsMaskedEverywhere(t *testing.T) {
	s := credential.NewSecret(marker)
	exported := struct{ S credential.Secret }{s}
	unexported := struct{ s credential.Secret }{s}
	check := func(how, out string) {
		t.Helper()
		if !strings.Contains(out, credential.Mask) && !strings.Contains(strings.ToLower(out), hex.EncodeToString([]byte(credential.Mask))) {
			t.Errorf("%s shows no mask: %s", how, out)
		}
		if strings.Contains(out, marker) || strings.Contains(strings.ToLower(out), hex.EncodeToString([]byte(marker))) {
			t.Errorf("%s shows the secret: %s", how, out)
		}
	}
	for _, v := range []any{s, &s, exported, &exported, unexported, &unexported, map[string]any{"k": []credential.Secret{s}}} {
		for verb := range strings.FieldsSeq("%v %+v %#v %s %q %x %X %d %t %f %c %U") {
			check(fmt.Sprintf("%s of %T", verb, v), fmt.Sprintf(verb, v))
		}
	}
	for name, marshal := range map[string]func(any) ([]byte, error){"JSON": json.Marshal, "YAML": yaml.Marshal} {
		out, err := marshal(exported)
		if err != nil {
			t.Fatal(err)
		}
		check(name, string(out))
	}
	for _, v := range []any{s, exported} {
		var text, structured bytes.Buffer
		slog.New(slog.NewTextHandler(&text, nil)).Info("", "v", v)
		slog.New(slog.NewJSONHandler(&structured, nil)).Info("", "v", v)
		check("a text log", text.String())
		check("a JSON log", structured.String())
	}
}

func TestQuoteMasksBeforeItCuts(t *testing.T) {
	page := "a\n-----\n" + strings.Repeat("b", 995) + marker + "c"
	if got, want := credential.Quote(page, marker), "a "+strings.Repeat("b", 995)+"***..."; got != want {
		t.Errorf("Quote() = %s, want %s", got, want)
	}
}

func TestRedact(t *testing.T) {
	const secret = "a+b/c= \"d\n"
	text := fmt.Sprintf("%s|%s|%s|%q|a+b", secret, url.QueryEscape(secret), url.PathEscape(secret), secret)
	if got, want := credential.Redact(text, "", "a+b", secret), `***|***|***|"***"|***`; got != want {
		t.Errorf("Redact() = %s, want %s", got, want)
	}
}
