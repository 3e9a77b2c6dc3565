package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"qz/internal/passwords"
	"qz/internal/words"
)

const (
	// variablePrefix keeps a field such as "User" or "Path" from taking the shell's variable of that name.
	variablePrefix = "E2E_"
	// shortestShared is the length from which a value is also recognised inside other texts.
	shortestShared = 4
)

var (
	maskedSecret = regexp.MustCompile(`^<secret>(\w+)</secret>`)
	nameWords    = regexp.MustCompile(`[A-Za-z][A-Za-z0-9]*`)
)

type constantKind int

const (
	originConstant constantKind = iota
	typedConstant
	secretConstant
)

// constant is a parameter of the test. The value of a secret is empty unless it is a typed password that qz knows.
type constant struct {
	kind                  constantKind
	name, variable, value string
}

// variable returns a name that is not in use yet.
func (t *translator) variable(wanted string) string {
	name := wanted
	for number := 2; t.names[name]; number++ {
		if name = fmt.Sprint(wanted, number); wanted == strings.ToUpper(wanted) {
			name = fmt.Sprint(wanted, "_", number)
		}
	}
	t.names[name] = true
	return name
}

// declare adds a constant that is named after a label.
func (t *translator) declare(kind constantKind, label, value string) *constant {
	parts := nameWords.FindAllString(t.prose(label), 3)
	name := t.variable(strings.ToUpper(cmp.Or(strings.Join(parts, "_"), "value")))
	added := &constant{kind: kind, name: name, variable: variablePrefix + name, value: value}
	t.constants = append(t.constants, added)
	return added
}

func (t *translator) findConstant(test func(*constant) bool) *constant {
	if at := slices.IndexFunc(t.constants, test); at >= 0 {
		return t.constants[at]
	}
	return nil
}

// secret returns the constant for one of the session's secrets, which keeps the name of its variable.
func (t *translator) secret(name string) *constant {
	found := t.findConstant(func(each *constant) bool { return each.kind == secretConstant && each.variable == name })
	if found == nil {
		found = t.declare(secretConstant, name, "")
		found.variable = name
	}
	return found
}

// password returns the constant for a password. The journal does not say which one a field got, so if the session had
// several, each field has a constant of its own.
func (t *translator) password(label, value string) *constant {
	if value == "" && len(t.Passwords) == 1 {
		value = t.Passwords[0]
	}
	found := t.findConstant(func(each *constant) bool { return each.kind == secretConstant && each.value == value })
	if found == nil || value == "" {
		found = t.declare(secretConstant, cmp.Or(label, "password"), value)
	}
	return found
}

// typedValue returns the code for a value that was typed into a field, and makes it a parameter.
func (t *translator) typedValue(label, value string) string {
	if value == passwords.Hidden {
		return t.password(label, "").name
	}
	if code := t.literal(value); code != quote(value) || strings.TrimSpace(value) == "" {
		return code
	}
	found := t.findConstant(func(each *constant) bool { return each.kind == typedConstant && each.value == value })
	if found == nil || words.Len(value) < shortestShared {
		found = t.declare(typedConstant, label, value)
	}
	return found.name
}

// literal returns the code for a text, with constants in place of its secrets.
func (t *translator) literal(text string) string {
	return template(text, func(at int) (string, int) { return t.secretAt(text, at) })
}

// shown is literal for a text of the page, which may show a value that was typed earlier.
func (t *translator) shown(text string) string {
	return template(text, func(at int) (string, int) {
		if code, length := t.secretAt(text, at); length > 0 {
			return code, length
		}
		return t.constantAt(text, at, typedConstant)
	})
}

// address is literal for a URL, or a part or pattern of one. Its origin becomes a parameter.
func (t *translator) address(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.User == nil && strings.HasPrefix(parsed.Scheme, "http") {
		t.declareOrigin(parsed.Scheme + "://" + parsed.Host)
	}
	return template(address, func(at int) (string, int) {
		if code, length := t.constantAt(address, at, originConstant); length > 0 {
			return code, length
		}
		code, length := t.secretAt(address, at)
		if strings.HasPrefix(address[at:], passwords.Hidden) {
			code, length = t.password("", "").name, len(passwords.Hidden)
		}
		if length == 0 {
			code, length = t.constantAt(address, at, typedConstant)
			// The same word in a path is more often a coincidence.
			if !strings.HasSuffix(address[:at], "=") {
				return "", 0
			}
		}
		return "encodeURIComponent(" + code + ")", length
	})
}

func (t *translator) declareOrigin(origin string) {
	isOrigin := func(each *constant) bool { return each.kind == originConstant }
	isKnown := t.findConstant(func(each *constant) bool { return isOrigin(each) && each.value == origin }) != nil
	switch {
	case isKnown || strings.Contains(origin, "*"):
	case t.findConstant(isOrigin) == nil:
		t.declare(originConstant, "base URL", origin).variable = "BASE_URL"
	default:
		t.declare(originConstant, "other URL", origin)
	}
}

// secretAt returns the constant for the secret that begins at an index of a text, and its length there.
func (t *translator) secretAt(text string, at int) (code string, length int) {
	if masked := maskedSecret.FindStringSubmatch(text[at:]); masked != nil && slices.Contains(t.Secrets, masked[1]) {
		return t.secret(masked[1]).name, len(masked[0])
	}
	longest := ""
	for _, password := range t.Passwords {
		isThere := text == password || (words.Len(password) >= shortestShared && strings.HasPrefix(text[at:], password))
		if isThere && len(password) > len(longest) {
			longest = password
		}
	}
	if longest == "" {
		return "", 0
	}
	return t.password("", longest).name, len(longest)
}

// constantAt is secretAt for the longest constant of a kind whose value is there as whole words.
func (t *translator) constantAt(text string, at int, kind constantKind) (code string, length int) {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	previous, _ := utf8.DecodeLastRuneInString(text[:at])
	for _, each := range t.constants {
		rest, isThere := strings.CutPrefix(text[at:], each.value)
		next, _ := utf8.DecodeRuneInString(rest)
		isWhole := isThere && !isWord(previous) && !isWord(next)
		if each.kind == kind && isWhole && words.Len(each.value) >= shortestShared && len(each.value) > length {
			code, length = each.name, len(each.value)
		}
	}
	return code, length
}

// prose makes a text safe for a comment, a message or a note: one line, with no password.
func (t *translator) prose(text string) string {
	for _, password := range t.Passwords {
		if words.Len(password) >= shortestShared {
			text = strings.ReplaceAll(text, password, passwords.Hidden)
		}
	}
	return words.Line(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text), 300)
}

func (t *translator) comment(text string) string {
	if text == "" {
		return ""
	}
	return "// " + t.prose(text)
}
