package catalog

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"

	"qz/internal/session"
)

const concealedAs = session.Concealed

var (
	queryValue = regexp.MustCompile(`=[\w.~%+*-]+`)
	jsonString = regexp.MustCompile(`("value":)?"(\\.|[^"\\])*"`)
)

// maskQueries hides a typed password where a form has put it into a URL or a request's body.
// Elsewhere a result is left alone: a password such as "admin" would garble the page.
func (c *Call) maskQueries(text string) string {
	passwords := c.Session.Passwords()
	if len(passwords) == 0 {
		return text
	}
	return queryValue.ReplaceAllStringFunc(text, func(pair string) string {
		if value, _ := url.QueryUnescape(pair[1:]); slices.Contains(passwords, value) {
			return "=" + concealedAs
		}
		return pair
	})
}

// Mask hides every secret and typed password, wherever it appears. It is for text that will be stored.
func (c *Call) Mask(text string) string {
	return c.maskQueries(session.Conceal(c.Session.Mask(text), c.concealed))
}

// MaskPasswords hides each string in a JSON value that equals a typed password.
func (c *Call) MaskPasswords(value json.RawMessage) json.RawMessage {
	for _, password := range c.Session.Passwords() {
		if session.Conceal(password, []string{password}) != password {
			value = bytes.ReplaceAll(value, quote(password), quote(concealedAs))
		}
	}
	return value
}

// maskArguments hides each concealed `value`, however the client escaped it. It also hides passwords in the code
// or the arguments of a script or a Skill.
func (c *Call) maskArguments(args json.RawMessage) json.RawMessage {
	args = c.Session.Secrets().MaskJSON(args)
	if len(c.concealed) == 0 && len(c.Session.Passwords()) == 0 {
		return args
	}
	isCode := slices.ContainsFunc([]string{`"code":`, `"args":`, `"description":`}, func(name string) bool {
		return bytes.Contains(args, []byte(name))
	})
	return jsonString.ReplaceAllFunc(args, func(found []byte) []byte {
		literal, isValue := bytes.CutPrefix(found, []byte(`"value":`))
		var text string
		if json.Unmarshal(literal, &text) != nil {
			return found
		}
		masked := text
		if isValue && slices.Contains(c.concealed, text) {
			masked = concealedAs
		} else if isCode {
			masked = c.Mask(text)
		}
		if masked == text {
			return found
		}
		return slices.Concat(found[:len(found)-len(literal)], quote(masked))
	})
}
