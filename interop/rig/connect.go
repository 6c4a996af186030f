//go:build interop

package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Link is an engine's way to a lakegate. Its settings are whatever "lakegate connect" prints, with the placeholders filled in.
type Link struct {
	Gate  *Server
	Flags []string // further ones of connect, such as --thrift, or --url for a proxy

	Client, Secret string    // who runs connect, and who the engine is; without them, $LAKEGATE_TOKEN runs it
	Keys           *S3Server // whose keys the engine has
	Testbed        []string  // lines to add, for what only the test bed needs
}

// Settings returns what engine is to be given.
func (l Link) Settings(t testing.TB, engine string) string {
	t.Helper()
	var values, env []string
	if l.Client != "" {
		values = append(values, "<CLIENT_ID>", l.Client, "<CLIENT_SECRET>", l.Secret)
		env = append(env, "LAKEGATE_TOKEN="+strings.TrimSpace(l.run(t, []string{"LAKEGATE_CLIENT_SECRET=" + l.Secret}, "token", l.Client)))
	}
	if l.Keys != nil {
		values = append(values, "<ACCESS_KEY_ID>", l.Keys.AccessKey, "<SECRET_ACCESS_KEY>", l.Keys.SecretKey)
	}
	text := strings.NewReplacer(values...).Replace(l.run(t, env, append([]string{"connect", engine}, l.Flags...)...))
	if left := placeholder.FindString(text); left != "" {
		t.Fatalf("the link has nothing for %s in:\n%s", left, text)
	}
	return text + strings.Join(l.Testbed, "\n") + "\n"
}

var placeholder = regexp.MustCompile(`<[A-Z_]+>`)

func (l Link) run(t testing.TB, env []string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Binary(t), append(args, "--server", l.Gate.URL)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("lakegate %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(stdout)
}

// PyIceberg is [Link.TryPyIceberg] for a program that must succeed.
func (l Link) PyIceberg(t testing.TB, args ...string) string {
	t.Helper()
	stdout, err := l.TryPyIceberg(t, args...)
	if err != nil {
		t.Fatal(err)
	}
	return stdout
}

// TryPyIceberg runs Python where load_catalog finds the link's catalogs, and returns its standard output.
func (l Link) TryPyIceberg(t testing.TB, args ...string) (string, error) {
	t.Helper()
	home := t.TempDir()
	writeFile(t, filepath.Join(home, ".pyiceberg.yaml"), l.Settings(t, "pyiceberg"))
	var stderr bytes.Buffer
	cmd := Command(t, "engines/python", args...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "PYICEBERG_HOME="+home), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("PyIceberg: %w\n%s\n%s", err, tail(string(stdout)), tail(stderr.String()))
	}
	return string(stdout), nil
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
