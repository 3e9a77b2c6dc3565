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

// Token returns the bearer token for HTTP and says where it is kept: in QZ_TOKEN, or else in a file. The file is
// written only once, so that a client's configuration still works after a restart.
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
	token = strings.TrimSpace(string(kept))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty; delete it to get a new token", path)
	}
	return token, path, err
}
