package netlog

import (
	"time"

	"qz/internal/words"
)

// Cookie is a cookie without its value.
type Cookie struct {
	Name     string `json:"name"`
	Domain   string `json:"domain"`
	Path     string `json:"path"`
	HTTPOnly bool   `json:"httpOnly"`
	Secure   bool   `json:"secure"`
	// SameSite is empty if the cookie was set without it.
	SameSite    string `json:"sameSite,omitempty"`
	Partitioned bool   `json:"partitioned,omitempty"`
	// Expires is zero for a cookie that lasts as long as the browser's session.
	Expires time.Time `json:"expires,omitzero"`
}

func (c Cookie) String() string {
	flags := []string{words.Line(c.Name, 100), c.Domain + words.Line(c.Path, 100)}
	if c.HTTPOnly {
		flags = append(flags, "HttpOnly")
	}
	if c.Secure {
		flags = append(flags, "Secure")
	}
	if c.SameSite != "" {
		flags = append(flags, "SameSite="+c.SameSite)
	}
	if c.Partitioned {
		flags = append(flags, "Partitioned")
	}
	lifetime := "session"
	if !c.Expires.IsZero() {
		lifetime = "expires " + c.Expires.UTC().Format("2006-01-02 15:04 MST")
	}
	return words.Join(" · ", append(flags, lifetime)...)
}
