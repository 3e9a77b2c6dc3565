package browser

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/config"
	"qz/policy"
)

// BenchmarkProxy loads a page of 100 uncached resources in one browser, by turns directly and through a confining proxy.
func BenchmarkProxy(b *testing.B) {
	pool := NewPool(b.TempDir(), func(string) {})
	defer pool.Close(b.Context())
	current, how, err := pool.prepare(b.Context(), config.Options{Headless: true, Browser: os.Getenv("QZ_BROWSER")})
	must(b, err)
	running, err := current.api.Chromium.Launch(how.launchOptions())
	must(b, err)
	for _, latency := range []time.Duration{0, 10 * time.Millisecond} {
		for scheme, serve := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
			b.Run(fmt.Sprint(scheme, "/", latency), func(b *testing.B) {
				server := serve(manyResources(latency))
				server.Config.ErrorLog = log.New(io.Discard, "", 0)
				defer server.Close()
				rules, err := policy.Reach{Sites: []string{server.URL}, AllowLoopback: true}.Rules(policy.Operator{})
				must(b, err)
				network := new(policy.Network)
				network.Impose(rules, func(string, string) {})
				proxy, err := network.StartProxy(nil)
				must(b, err)
				defer proxy.Close()
				var pages [2]playwright.Page
				for at, via := range []*playwright.Proxy{nil, {Server: proxy.URL()}} {
					pages[at], err = running.NewPage(playwright.BrowserNewPageOptions{Proxy: via, IgnoreHttpsErrors: new(true)})
					must(b, err)
					defer pages[at].Close()
				}
				var times [2][]float64
				for b.Loop() {
					for at, page := range pages {
						began := time.Now()
						_, err := page.Goto(server.URL)
						must(b, err)
						times[at] = append(times[at], time.Since(began).Seconds()*1000)
					}
				}
				median := func(at int) float64 { return slices.Sorted(slices.Values(times[at]))[len(times[at])/2] }
				b.ReportMetric(median(0), "ms-direct")
				b.ReportMetric(median(1), "ms-proxied")
				b.ReportMetric(median(1)/median(0), "ratio")
			})
		}
	}
}

func manyResources(latency time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		w.Header().Set("Cache-Control", "no-store")
		if r.URL.Path != "/" {
			w.Header().Set("Content-Type", "text/javascript")
			fmt.Fprint(w, "//", strings.Repeat("x", 20_000))
			return
		}
		fmt.Fprint(w, "<!doctype html>")
		for number := range 100 {
			fmt.Fprintf(w, `<script async src="/%d.js"></script>`, number)
		}
	}
}

func must(b *testing.B, err error) {
	if b.Helper(); err != nil {
		b.Fatal(err)
	}
}
