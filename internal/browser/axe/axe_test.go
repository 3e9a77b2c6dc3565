package axe_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"qz/internal/browser/axe"
	"qz/internal/dev/rig"
)

func packed(script []byte) []byte {
	var tarball bytes.Buffer
	zipped := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(zipped)
	_ = archive.WriteHeader(&tar.Header{Name: "package/axe.min.js", Size: int64(len(script))})
	_, _ = archive.Write(script)
	_, _ = archive.Close(), zipped.Close()
	return tarball.Bytes()
}

// useRegistry gives the test an empty cache, and a registry whose address holds a password.
func useRegistry(t *testing.T, answer http.HandlerFunc) *httptest.Server {
	registry := httptest.NewServer(answer)
	t.Cleanup(registry.Close)
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv(axe.RegistryVariable, strings.Replace(registry.URL, "://", "://user:dummy-pass@", 1)+"/mirror/")
	return registry
}

func TestTheScriptIsFetchedOnceAndAgainIfDamaged(t *testing.T) {
	script := rig.AxeScript(t)
	var fetches atomic.Int32
	useRegistry(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mirror/axe-core/-/axe-core-"+axe.Version+".tgz" {
			fetches.Add(1)
			_, _ = w.Write(packed(script))
		}
	})
	get := func() {
		if got, err := axe.Script(t.Context()); err != nil || got != string(script) {
			t.Errorf("got %d bytes: %v", len(got), err)
		}
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(get)
	}
	callers.Wait()
	file, _ := axe.CacheFile()
	if err := os.WriteFile(file, script[:100], 0o600); err != nil || fetches.Load() != 1 {
		t.Fatalf("%d fetches: %v", fetches.Load(), err)
	}
	if get(); fetches.Load() != 2 {
		t.Errorf("%d fetches after the damage", fetches.Load())
	}
}

func TestAFailedFetchGivesItsCause(t *testing.T) {
	sending := func(body []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }
	}
	for cause, answer := range map[string]http.HandlerFunc{
		"it answered 404":        http.NotFound,
		"is not the package":     sending([]byte("<h1>Sign in to the proxy</h1>")),
		"has the wrong hash":     sending(packed([]byte("window.axe = {}"))),
		"did not answer in time": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"refused":                nil,
	} {
		t.Run(cause, func(t *testing.T) {
			if registry := useRegistry(t, answer); answer == nil {
				registry.Close()
			}
			limit := time.Minute
			if strings.HasSuffix(cause, "in time") {
				limit = 200 * time.Millisecond
			}
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			_, err := axe.Script(ctx)
			if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "dummy-pass") {
				t.Errorf("the error is %v", err)
			}
			if file, _ := axe.CacheFile(); !os.IsNotExist(os.Remove(file)) {
				t.Error("something was cached")
			}
		})
	}
}
