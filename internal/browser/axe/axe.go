// Package axe provides the script of axe-core. Its licence differs from qz's, so it is fetched from npm on first use,
// and kept in the user's cache.
package axe

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"qz/internal/files/atomicfile"
)

const (
	// Version is the release that qz uses. The inspector depends on some of its internals.
	Version = "4.14.1"
	// RegistryVariable names a mirror of npm. The driver is fetched from the same one.
	RegistryVariable = "PLAYWRIGHT_GO_NPM_REGISTRY"

	scriptName = "package/axe.min.js"
	scriptHash = "29348999450cdf2849a8e70b7912fc2da85a849da39c0d0d5394f51d4a9ed95c"
	// largestPackage is ten times the size of the unpacked package.
	largestPackage = 32 << 20
)

// CacheFile returns where the script is kept.
func CacheFile() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "qz", "axe-core-"+Version+".min.js"), err
}

// Script returns the script, and fetches it if the cache lacks it or holds a damaged copy.
func Script(ctx context.Context) (string, error) {
	file, err := CacheFile()
	if err != nil {
		return "", err
	}
	registry := cmp.Or(os.Getenv(RegistryVariable), os.Getenv("NPM_CONFIG_REGISTRY"), os.Getenv("npm_config_registry"))
	script, err := load(ctx, file, cmp.Or(registry, "https://registry.npmjs.org"))
	return string(script), err
}

func isGenuine(script []byte) bool { return fmt.Sprintf("%x", sha256.Sum256(script)) == scriptHash }

func load(ctx context.Context, file, registry string) ([]byte, error) {
	if script, _ := os.ReadFile(file); isGenuine(script) {
		return script, nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(file + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, fmt.Errorf("%s could not be locked: %w", lock.Path(), err)
	}
	defer lock.Close()
	if script, _ := os.ReadFile(file); isGenuine(script) {
		return script, nil
	}
	address, err := url.Parse(fmt.Sprintf("%s/axe-core/-/axe-core-%s.tgz", strings.TrimRight(registry, "/"), Version))
	if err != nil || address.Host == "" {
		return nil, errors.New("the npm registry that is configured is not a URL")
	}
	script, err := fetch(ctx, address.String())
	if err != nil {
		// Only the host is named, because a mirror's address may hold a password or a token.
		return nil, fmt.Errorf("%s: %w", address.Host, err)
	}
	return script, atomicfile.Write(file, script)
}

func fetch(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, explain(ctx, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d", response.StatusCode)
	}
	script, err := unpack(io.LimitReader(response.Body, largestPackage))
	if err != nil {
		return nil, explain(ctx, fmt.Errorf("what it sent is not the package (%w)", err))
	}
	if !isGenuine(script) {
		return nil, errors.New("the script that it sent has the wrong hash")
	}
	return script, nil
}

func explain(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("it did not answer in time")
	}
	return err
}

func unpack(tarball io.Reader) ([]byte, error) {
	unzipped, err := gzip.NewReader(tarball)
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(io.LimitReader(unzipped, largestPackage))
	for {
		header, err := archive.Next()
		if err != nil {
			return nil, err
		}
		if header.Name == scriptName {
			return io.ReadAll(io.LimitReader(archive, largestPackage))
		}
	}
}
