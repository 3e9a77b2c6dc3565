package engine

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

	"qz/policy"
)

// BenchmarkProxy loads a page of 100 uncached resources, by turns directly and through a confining proxy.
func BenchmarkProxy(b *testing.B) {
	program, err := FindInstalled(os.Getenv("QZ_BROWSER"))
	must(b, err)
	driver := StartDriver(func(string) {})
	must(b, driver.Wait(b.Context()))
	defer func() { must(b, driver.Stop(b.Context())) }()
	running, err := driver.Launch(b.Context(), Launch{Program: program, Headless: true})
	must(b, err)
	schemes := map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer}
	for _, latency := range []time.Duration{0, 10 * time.Millisecond} {
		for scheme, serve := range schemes {
			b.Run(fmt.Sprint(scheme, "/", latency), func(b *testing.B) {
				server := serve(manyResources(latency))
				server.Config.ErrorLog = log.New(io.Discard, "", 0)
				defer server.Close()
				compareLoads(b, running.browser, server.URL)
			})
		}
	}
}

func compareLoads(b *testing.B, browser playwright.Browser, site string) {
	rules, err := policy.Reach{Sites: []string{site}, AllowLoopback: true}.Rules(policy.Operator{})
	must(b, err)
	network := new(policy.Network)
	network.Impose(rules, func(string, string) {})
	proxy, err := network.StartProxy(nil)
	must(b, err)
	defer proxy.Close()
	var pages [2]playwright.Page
	for i, via := range []*playwright.Proxy{nil, {Server: proxy.URL()}} {
		pages[i], err = browser.NewPage(playwright.BrowserNewPageOptions{Proxy: via, IgnoreHttpsErrors: new(true)})
		must(b, err)
		defer pages[i].Close()
	}
	var times [2][]float64
	for b.Loop() {
		for i, page := range pages {
			began := time.Now()
			_, err := page.Goto(site)
			must(b, err)
			times[i] = append(times[i], time.Since(began).Seconds()*1000)
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2] }
	b.ReportMetric(median(0), "ms-direct")
	b.ReportMetric(median(1), "ms-proxied")
	b.ReportMetric(median(1)/median(0), "ratio")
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
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
