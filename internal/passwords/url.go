// Package passwords finds and hides passwords in URLs: as user:password@, and as the value of a query.
package passwords

import (
	"net/url"
	"regexp"
	"strings"
)

// Hidden replaces a password.
const Hidden = "(hidden)"

// quotes end a URL in a text. A browser escapes them in a password.
const quotes = "\"'`<>"

var (
	// userInfo finds user:password@ in the URLs of a text.
	userInfo = regexp.MustCompile(`(?i)\b((?:https?|wss?|ftp)://[^\s/?#:[` + quotes + `]*:)([^\s/?#\\` + quotes + `]+)@`)
	// notPassword matches a variable in a script's template, and a port that a list's next item follows.
	notPassword = regexp.MustCompile(`^\$\{.*\}$|^\d{2,5}[,;|)\]]`)
	// clippedUserInfo finds a URL that was cut off with an ellipsis within what may be its password.
	clippedUserInfo = regexp.MustCompile(`(://[^\s/?#:]*:)[^\s/?#` + quotes + `…]+…`)
	scheme          = regexp.MustCompile(`^[^/?#@]*//`)
	// hostAndPort matches an authority in which a colon does not start a password.
	hostAndPort = regexp.MustCompile(`^(\[.*\]|[^:]*)(:\d*)?$`)
)

// HideInText hides the password of every user:password@ in a text's URLs, whether qz knows that password or not.
func HideInText(text string) string {
	if strings.Contains(text, "…") {
		text = clippedUserInfo.ReplaceAllString(text, "$1…")
	}
	if !strings.Contains(text, "@") {
		return text
	}
	return userInfo.ReplaceAllStringFunc(text, func(found string) string {
		parts := userInfo.FindStringSubmatch(found)
		if notPassword.MatchString(parts[2]) {
			return found
		}
		return parts[1] + Hidden + "@"
	})
}

// credentialsOf splits one address around its user:password@. The address may lack its scheme, or be invalid because
// its password has a character that needs escaping.
func credentialsOf(address string) (before, credentials, after string) {
	before = scheme.FindString(address)
	rest := address[len(before):]
	authority := rest
	if end := strings.IndexAny(rest, `/?#\`); end >= 0 {
		authority = rest[:end]
	}
	if !hostAndPort.MatchString(authority[strings.LastIndex(authority, "@")+1:]) {
		authority = rest
	}
	at := strings.LastIndex(authority, "@")
	if at < 0 || strings.HasPrefix(address, "mailto:") {
		return before, "", rest
	}
	return before, rest[:at], rest[at+1:]
}

// InURL returns the password of an address as it is written there, and as the server gets it. Both are empty if the
// address has none.
func InURL(address string) (written, decoded string) {
	_, credentials, _ := credentialsOf(address)
	_, written, _ = strings.Cut(credentials, ":")
	if decoded, err := url.PathUnescape(written); err == nil {
		return written, decoded
	}
	return written, written
}

// HideInURL hides the password of one address, which need not be valid.
func HideInURL(address string) string {
	before, credentials, after := credentialsOf(address)
	user, password, _ := strings.Cut(credentials, ":")
	if password == "" {
		return address
	}
	return before + user + ":" + Hidden + "@" + after
}

// StripURL removes the user and the password from a URL, as a browser's address bar does.
func StripURL(address string) string {
	before, _, after := credentialsOf(address)
	if !strings.HasSuffix(before, "://") {
		return address
	}
	return before + after
}
