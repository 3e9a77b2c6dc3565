package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Token returns the bearer token for HTTP, and where it is kept: QZ_TOKEN, or else a file that
// is written once, so that a client's configuration outlasts a restart.
func Token(home string) (token, source string, err error) {
	if token := strings.TrimSpace(os.Getenv("QZ_TOKEN")); token != "" {
		return token, "QZ_TOKEN", nil
	}
	path := filepath.Join(home, "token")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = fmt.Fprintln(file, rand.Text())
		err = errors.Join(err, file.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", "", err
	}
	kept, err := os.ReadFile(path)
	if token = strings.TrimSpace(string(kept)); err == nil && token == "" {
		err = fmt.Errorf("%s is empty; delete it to get a new token", path)
	}
	return token, path, err
}
