package mock

import (
	"regexp"
	"strings"
	"testing"
)

func TestPatterns(t *testing.T) {
	const orders = "http://localhost:3000/api/orders?page=2"
	for _, each := range []struct {
		pattern, address, host string
		matches                bool
	}{
		{"*/api/orders", orders, "", true},
		{"**/api/**", orders, "", true},
		{"/api/orders", orders, "", true},
		{"api/orders", orders, "", true},
		{"*page=2", orders, "", true},
		{"LOCALHOST:3000/api/*", orders, "localhost", true},
		{"http://localhost:*/api/orders?page=*", orders, "localhost", true},
		{"*://*/api/orders", orders, "", true},
		{"https://*.a.test", "https://api.a.test/", "a.test", true},
		{"data.json", "http://[::1]/static/data.json", "", true},
		{"*/café au lait", "http://a.test/caf%C3%A9%20au%20lait", "", true},
		{"/orders", orders, "", false},
		{"*/api/order", orders, "", false},
		{"*/api/orders?page=1", orders, "", false},
		{"a.test/api", "http://data.test/api", "a.test", false},
	} {
		m, err := New(Mock{URL: each.pattern})
		if err != nil {
			t.Fatal(err)
		}
		if m.matchesURL(each.address) != each.matches || m.Host() != each.host {
			t.Errorf("%s on %s: matches %v, with host %q", each.pattern, each.address, !each.matches, m.Host())
		}
		inBrowser := strings.ReplaceAll(regexp.QuoteMeta(m.browserPattern()), `\*`, ".*")
		if each.matches && !regexp.MustCompile("^"+inBrowser+"$").MatchString(each.address) {
			t.Errorf("the browser would not pause %s for %s", each.address, m.browserPattern())
		}
	}
}
