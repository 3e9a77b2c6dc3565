package passwords

import "testing"

func TestOneAddress(t *testing.T) {
	for _, each := range []struct{ address, password, hidden, stripped string }{
		{"http://ada:s3cret@h/a?b", "s3cret", "http://ada:(hidden)@h/a?b", "http://h/a?b"},
		{"https://ada:p%40ss@h:8/@x", "p@ss", "https://ada:(hidden)@h:8/@x", "https://h:8/@x"},
		{"https://a@b.example:p@s:s@h", "p@s:s", "https://a@b.example:(hidden)@h", "https://h"},
		{"http://:token@[::1]:80/", "token", "http://:(hidden)@[::1]:80/", "http://[::1]:80/"},
		{"http://ada:pa#s/s@h/", "pa#s/s", "http://ada:(hidden)@h/", "http://h/"},
		{"ada:s3cret@h:3000/", "s3cret", "ada:(hidden)@h:3000/", "ada:s3cret@h:3000/"},
		{"http://ada@h/", "", "http://ada@h/", "http://h/"},
	} {
		_, password := InURL(each.address)
		hidden, stripped := HideInURL(each.address), StripURL(each.address)
		if password != each.password || hidden != each.hidden || stripped != each.stripped {
			t.Errorf("got %q, %q and %q, want %q", password, hidden, stripped, each)
		}
	}
	for _, plain := range []string{
		"", "about:blank", "localhost:3000/@ada", "https://h/a:b@c", "https://h?to=a:b@c", "http://[::1]/@a",
		"mailto:ada@h", "blob:http://h/1", "http://h:80/?next=//a:b@c",
	} {
		if written, _ := InURL(plain); written != "" || HideInURL(plain) != plain || StripURL(plain) != plain {
			t.Errorf("%q was taken to have a password", plain)
		}
	}
}

func TestHideInText(t *testing.T) {
	for text, want := range map[string]string{
		`at f (http://ada:p@ss@h/a.js:1:2) "WSS://b:c@h"`: `at f (http://ada:(hidden)@h/a.js:1:2) "WSS://b:(hidden)@h"`,
		"`http://ada:${args.password}@h`":                 "",
		`"http://ada:s3cr…" is not a URL`:                 `"http://ada:…" is not a URL`,
		`'http://ada:'+password+'@h'`:                     "",
		"http://h:80,ada@h":                               "",
		`["http://h:80","ada@h"]`:                         "",
		"http://h:80/@ada and http://h:80 ada@h":          "",
	} {
		if want == "" {
			want = text
		}
		if got := HideInText(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestHideKnown(t *testing.T) {
	known := []string{"admin", "admin 2!é", `50%25"`}
	for text, want := range map[string]string{
		"/?u=ada&p=admin&x=1":              "/?u=ada&p=(hidden)&x=1",
		"It went to /?p=admin.":            "It went to /?p=(hidden).",
		"/?p=admin+2%21%C3%A9#top":         "/?p=(hidden)#top",
		"/?p=admin%202!%c3%a9":             "/?p=(hidden)",
		"/?p=50%2525%22":                   "/?p=(hidden)",
		"/?next=%2F%3Fp%3Dadmin%26x":       "/?next=%2F%3Fp%3D(hidden)%26x",
		"http://ada:admin%202!%C3%A9@h/":   "http://ada:(hidden)@h/",
		"/?p=adm… and /?q=oth…":            "/?p=… and /?q=…",
		"The admin of /admin?p=admins":     "",
		"/?p=admin.example and //h:admin/": "",
	} {
		if want == "" {
			want = text
		}
		if got := HideKnown(text, known); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOverwriteInFile(t *testing.T) {
	content := []byte("/URI (http://ada:a\\(b@h/) \xff <a href=3D\"ht=\r\ntp://ada:s3c=\r\nret@h/\">=\r\nhttp://h:80/@ada")
	const want = "/URI (http://ada:****@h/) \xff <a href=3D\"ht=\r\ntp://ada:***=\r\n***@h/\">=\r\nhttp://h:80/@ada"
	if OverwriteInFile(content); string(content) != want {
		t.Errorf("got %q, want %q", content, want)
	}
}
