package config

import (
	"strings"
	"testing"

	"qz/policy"
)

func resolveFlags(t *testing.T, given ...string) (Options, error) {
	var options Options
	flags := options.Flags()
	if err := flags.Parse(given); err != nil {
		t.Fatal(err)
	}
	err := options.Resolve(t.Context(), flags, t.TempDir())
	return options, err
}

func TestBadAccessFlagsNameTheCauseAndNoValue(t *testing.T) {
	for flag, want := range map[string]string{
		"--http-auth=a.test":                "HOST=VARIABLE",
		"--http-auth=a.test=me:dummy":       "not the value itself",
		"--http-auth=a.test=NO_COLON":       "no colon",
		"--http-auth=*.a.test=NO_COLON":     "no *",
		"--http-auth=a.test/admin=NO_COLON": "no path",
		"--header=Authorization: dummy":     "HOST=NAME:VARIABLE",
		"--header=a.test=Host:NO_COLON":     "only the browser",
		"--header=a.test=X-Key:TWO_LINES":   "line break",
		"--trust-cert=ftp://a.test":         "http or https",
		"--trust-cert=a.test:99999":         "name or an address",
	} {
		t.Setenv("NO_COLON", "dummy")
		t.Setenv("TWO_LINES", "dummy\nvalue")
		_, err := resolveFlags(t, flag)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "dummy") {
			t.Errorf("%s: %v", flag, err)
		}
	}
}

func TestACredentialIsForItsHostAlone(t *testing.T) {
	t.Setenv("TOKEN", "dummy-token")
	t.Setenv("QZ_HEADER", "A.test=X-Key:TOKEN,b.test:8443=X-Key:TOKEN,https://c.test=X-Key:TOKEN,::1=X-Key:TOKEN")
	options, err := resolveFlags(t)
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{
		"http://a.test:81/": true, "https://b.test:8443/": true, "https://c.test/": true, "http://[::1]:3000/": true,
		"http://www.a.test/": false, "http://a.test.b.test/": false, "http://a.test@d.test/": false,
		"http://d.test/a.test": false, "https://b.test/": false, "http://c.test/": false, "http://c.test:443/": false,
	} {
		if got := options.Access.HeadersFor(address, nil).Get("X-Key") == "dummy-token"; got != want {
			t.Errorf("%s gets the header: %v", address, got)
		}
	}
}

func TestAClientCannotBorrowAnothersAccess(t *testing.T) {
	confined := policy.Reach{Sites: []string{"a.test"}}
	for _, wider := range []Options{
		{Reach: confined, AllowMocks: true},
		{Reach: confined, Access: policy.Access{TrustedHosts: []string{"a.test"}}},
		{Reach: confined, Access: policy.Access{Credentials: []policy.Credential{{Host: "a.test", Value: "a:b"}}}},
	} {
		plain := Options{Reach: confined}
		if plain.Covers(wider, false) || !wider.Covers(plain, false) || plain.Fingerprint() == wider.Fingerprint() {
			t.Errorf("%+v is taken for a session without it", wider)
		}
	}
}
