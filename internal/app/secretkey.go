package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/credential"
)

const secretKeyFile = "secret.key"

// secretKey returns the configured key, or else the one under data, which it
// makes the first time. The caller holds that folder's lock, by having opened the state.
// No use may take the key as it is: each derives its own.
func secretKey(cfg *config.Config) (credential.Secret, error) {
	if !cfg.SecretKey.IsZero() {
		return cfg.SecretKey, nil
	}
	path := filepath.Join(cfg.Data, secretKeyFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		content = []byte(rand.Text() + rand.Text() + "\n")
		err = writePrivate(path, content)
	}
	key := strings.TrimSpace(string(content))
	if err == nil && len(key) < config.MinSecretKey {
		err = fmt.Errorf("%s is too short to be a key: remove it to get a new one", path)
	}
	return credential.NewSecret(key), err
}

// writePrivate makes a file that only its owner can read, whole or not at all.
func writePrivate(path string, content []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
