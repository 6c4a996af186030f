package credential

import (
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

// maxSecretSize is far above any key or token, and stops a path such as /dev/zero.
const maxSecretSize = 1 << 20

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Expand replaces ${NAME} with that environment variable, and ${file:PATH} with
// that file's content less a final newline. $${ stands for a literal ${. What is
// substituted is not expanded again.
//
// An error is of kind [errs.Invalid]. It names the variable or the file, and
// quotes nothing else of text, which may be a secret.
func Expand(text string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			text = after
			continue
		}
		reference, rest, closed := strings.Cut(after, "}")
		if !closed {
			return "", errs.Invalid.Errorf("a ${ is not closed; write $${ for a literal ${")
		}
		value, err := resolve(reference)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = rest
	}
}

func resolve(reference string) (string, error) {
	if path, ok := strings.CutPrefix(reference, "file:"); ok {
		content, err := readFile(path)
		if err != nil {
			return "", errs.Invalid.Errorf("${file:%s}: %w", path, err)
		}
		return content, nil
	}
	if !variableName.MatchString(reference) {
		return "", errs.Invalid.Errorf("a reference is ${NAME} or ${file:PATH}; write $${ for a literal ${")
	}
	value, ok := os.LookupEnv(reference)
	if !ok {
		return "", errs.Invalid.Errorf("the environment variable %s is not set", reference)
	}
	return value, nil
}

func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxSecretSize+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxSecretSize {
		return "", errs.Invalid.Errorf("the file is larger than 1 MiB")
	}
	if line, ok := strings.CutSuffix(string(content), "\n"); ok {
		return strings.TrimSuffix(line, "\r"), nil
	}
	return string(content), nil
}
