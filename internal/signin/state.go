// Package signin reads sign-ins in Playwright's storage-state format. Its errors never quote a file's values.
package signin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"qz/internal/files/charset"
	"qz/internal/words"
	"qz/policy"
)

const (
	largestFile = 16 << 20
	// longestCookie and latestExpiry are the limits of Chromium and of Playwright.
	longestCookie = 4096
	latestExpiry  = 253402300799
	noExpiry      = -1
	howToMake     = "`qz login URL --save FILE` makes one"
)

// State is the cookies and the storage of a profile.
type State struct {
	Cookies []Cookie `json:"cookies"`
	Origins []Origin `json:"origins"`
}

// Cookie has either a Domain or a URL.
type Cookie struct {
	Name         string   `json:"name"`
	Value        string   `json:"value"`
	Domain       string   `json:"domain,omitempty"`
	Path         string   `json:"path,omitempty"`
	URL          string   `json:"url,omitempty"`
	Expires      *float64 `json:"expires,omitempty"`
	HTTPOnly     bool     `json:"httpOnly"`
	Secure       bool     `json:"secure"`
	SameSite     string   `json:"sameSite,omitempty"`
	PartitionKey string   `json:"partitionKey,omitempty"`
	// HasCrossSiteAncestor is the second half of Chromium's key for a partitioned cookie.
	HasCrossSiteAncestor *bool `json:"_crHasCrossSiteAncestor,omitempty"`
}

// Origin is what one origin has stored.
type Origin struct {
	Origin       string            `json:"origin"`
	LocalStorage []Item            `json:"localStorage"`
	IndexedDB    []json.RawMessage `json:"indexedDB,omitempty"`
}

// Item is an entry of localStorage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Load reads and checks a file.
func Load(path string) (*State, error) {
	data, err := readFile(path)
	var state *State
	if err == nil {
		state, err = Parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("--state %s: %w", path, err)
	}
	return state, nil
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file; " + howToMake)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > largestFile:
		return nil, fmt.Errorf("it is over %d MiB", largestFile>>20)
	}
	return os.ReadFile(path)
}

// Parse decodes and checks the content of a file.
func Parse(data []byte) (*State, error) {
	text, _, err := charset.Decode(data)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("it is empty; " + howToMake)
	}
	state := &State{}
	if err := json.Unmarshal(text, state); err != nil {
		return nil, explain(err, text)
	}
	if state.Cookies == nil && state.Origins == nil {
		return nil, errNotState
	}
	// An empty name or value is valid, so only a second look finds those that are missing.
	var given struct {
		Cookies []struct{ Name, Value *string }
	}
	_ = json.Unmarshal(text, &given)
	for at, cookie := range given.Cookies {
		if cookie.Name == nil || cookie.Value == nil {
			return nil, fmt.Errorf("cookie %d lacks its name or its value", at+1)
		}
		if err := state.Cookies[at].complete(); err != nil {
			return nil, fmt.Errorf("cookie %d (%s) %w", at+1, words.Quote(*cookie.Name), err)
		}
	}
	for at := range state.Origins {
		if err := state.Origins[at].complete(); err != nil {
			return nil, fmt.Errorf("origin %d %w", at+1, err)
		}
	}
	return state, nil
}

var errNotState = errors.New(
	`it is not Playwright's storage state, an object with "cookies" and "origins"; ` + howToMake)

func explain(err error, text []byte) error {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if int(syntax.Offset) >= len(bytes.TrimRightFunc(text, unicode.IsSpace)) {
			return errors.New("its JSON is cut short, or wrong at its very end")
		}
		return fmt.Errorf("it is not valid JSON, at line %d", lineAt(syntax.Offset))
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		kind, _, _ := strings.Cut(wrong.Value, " ")
		return fmt.Errorf("line %d: %s cannot be a JSON %s", lineAt(wrong.Offset), wrong.Field, kind)
	}
	return errNotState
}

// complete fills in what a file written by hand leaves out, and refuses what the browser would.
func (c *Cookie) complete() error {
	if c.Domain != "" {
		c.URL, c.Path = "", cmp.Or(c.Path, "/")
	} else {
		c.Path = ""
	}
	sameSites := []string{"", "Strict", "Lax", "None"}
	sameSite := slices.IndexFunc(sameSites, func(known string) bool { return strings.EqualFold(known, c.SameSite) })
	isForbidden := func(char rune) bool { return char == ';' || unicode.IsControl(char) }
	switch {
	case c.domain() == "":
		return errors.New("has no domain")
	case strings.ContainsAny(c.Domain, "/ "):
		return errors.New("has a domain that is no host name, such as example.com")
	case c.Name == "" && c.Value == "":
		return errors.New("has no name and no value")
	case sameSite < 0:
		return errors.New("has a sameSite other than Strict, Lax and None")
	case c.Expires != nil && (*c.Expires > latestExpiry || (*c.Expires < 0 && *c.Expires != noExpiry)):
		return errors.New("has an expires that is neither -1 nor seconds since 1970")
	case len(c.Name)+len(c.Value) > longestCookie:
		return fmt.Errorf("is over %d bytes", longestCookie)
	case strings.ContainsFunc(c.Name+c.Value, isForbidden):
		return errors.New("has a semicolon or a control character")
	}
	c.SameSite = sameSites[sameSite]
	return nil
}

func (c *Cookie) domain() string {
	if parsed, err := url.Parse(c.URL); c.Domain == "" && err == nil {
		return parsed.Hostname()
	}
	return c.Domain
}

func (c *Cookie) hasExpired() bool {
	return c.Expires != nil && *c.Expires != noExpiry && *c.Expires <= float64(time.Now().Unix())
}

func (o *Origin) complete() error {
	parsed, err := url.Parse(o.Origin)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return errors.New("is not like https://example.com")
	}
	o.Origin = parsed.Scheme + "://" + parsed.Host
	if o.LocalStorage == nil {
		o.LocalStorage = []Item{}
	}
	return nil
}

// For returns the part of the state that a session with these rules gets, and a sentence that says what that is.
func (s *State) For(rules *policy.Rules) (part *State, summary string) {
	part = &State{Cookies: []Cookie{}, Origins: []Origin{}}
	expired, foreign := 0, 0
	for _, cookie := range s.Cookies {
		switch {
		case !rules.OwnsCookie(cookie.domain()):
			foreign++
		case cookie.hasExpired():
			expired++
		default:
			part.Cookies = append(part.Cookies, cookie)
		}
	}
	for _, origin := range s.Origins {
		if rules.OwnsOrigin(origin.Origin) {
			part.Origins = append(part.Origins, origin)
		} else {
			foreign++
		}
	}
	summary = "--state gave this profile " + part.String() + "."
	if expired > 0 {
		summary += fmt.Sprintf(" %s had expired; `qz login URL --save FILE` signs in again.", words.Count(expired, "cookie"))
	}
	if foreign > 0 {
		summary += " What belongs to no --site was left out."
	}
	return part, summary
}

// String counts what the state holds.
func (s *State) String() string {
	return fmt.Sprintf("%s and the storage of %s",
		words.Count(len(s.Cookies), "cookie"), words.Count(len(s.Origins), "origin"))
}
