package script

import (
	"encoding/json"

	"github.com/nlnwa/whatwg-url/url"
)

var urlSetters = map[string]func(*url.Url, string){
	"protocol": (*url.Url).SetProtocol, "username": (*url.Url).SetUsername, "password": (*url.Url).SetPassword,
	"host": (*url.Url).SetHost, "hostname": (*url.Url).SetHostname, "port": (*url.Url).SetPort,
	"pathname": (*url.Url).SetPathname, "search": (*url.Url).SetSearch, "hash": (*url.Url).SetHash,
}

// changeURL parses an address as a browser does, sets one part of it or resolves a "reference"
// against it, and returns all its parts as JSON. It returns "null" for an invalid address.
func changeURL(address, part, value string) string {
	parsed, err := url.Parse(address)
	if err == nil && part == "reference" {
		parsed, err = parsed.Parse(value)
	}
	if err != nil {
		return "null"
	}
	if set := urlSetters[part]; set != nil {
		set(parsed, value)
	}
	origin := "null"
	if parsed.IsSpecialScheme() && parsed.Scheme() != "file" {
		origin = parsed.Protocol() + "//" + parsed.Host()
	}
	parts, _ := json.Marshal(map[string]string{
		"href":     parsed.Href(false),
		"origin":   origin,
		"protocol": parsed.Protocol(),
		"username": parsed.Username(),
		"password": parsed.Password(),
		"host":     parsed.Host(),
		"hostname": parsed.Hostname(),
		"port":     parsed.Port(),
		"pathname": parsed.Pathname(),
		"search":   parsed.Search(),
		"hash":     parsed.Hash(),
	})
	return string(parts)
}
