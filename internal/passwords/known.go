package passwords

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// beforeValue finds where a password may start: at a query's value, also that of a URL within another URL, and
	// after the user of user:password@.
	beforeValue = regexp.MustCompile(`=|%3[Dd]|//[^\s/?#:=]*:`)
	// valueGoesOn matches the start of a text that continues a query's value. A full stop may end a sentence.
	valueGoesOn = regexp.MustCompile(`^(\.*[\w~+*-]|%(2[^6]|[^2]))`)
	// clippedValue finds a value that was cut off with an ellipsis.
	clippedValue = regexp.MustCompile(`([?&][^\s?&=]+=)[^\s&#/"<>…]+…`)
)

// HideKnown hides passwords where a URL or a form's body has them, however they are escaped. Elsewhere the text is left
// alone: a password such as "admin" would garble a page.
func HideKnown(text string, known []string) string {
	if len(known) == 0 {
		return text
	}
	// Every clipped value goes. To hide only the start of a password would confirm a guess of that start.
	if strings.Contains(text, "…") {
		text = clippedValue.ReplaceAllString(clippedUserInfo.ReplaceAllString(text, "$1…"), "$1…")
	}
	var hidden strings.Builder
	done := 0
	for _, lead := range beforeValue.FindAllStringIndex(text, -1) {
		start := lead[1]
		if start < done {
			continue
		}
		longest := 0
		for _, password := range known {
			longest = max(longest, lengthAtStart(text[start:], password, text[start-1] == ':'))
		}
		if longest > 0 {
			hidden.WriteString(text[done:start] + Hidden)
			done = start + longest
		}
	}
	return hidden.String() + text[done:]
}

// lengthAtStart returns how many bytes at the start of a text spell a password, or 0 if the value there is another.
func lengthAtStart(text, password string, isUserInfo bool) int {
	// An encoder leaves a percent sign alone, escapes it, or has escaped an escaped one.
	for _, percent := range []string{"%2525", "%25", "%"} {
		rest, found := cutSpelling(text, password, percent)
		if found && !valueGoesOn.MatchString(rest) && (!isUserInfo || strings.HasPrefix(rest, "@")) {
			return len(text) - len(rest)
		}
		if !strings.Contains(password, "%") {
			break
		}
	}
	return 0
}

// cutSpelling removes a password from the start of a text, in which its percent signs are spelled as given.
func cutSpelling(text, password, percent string) (rest string, found bool) {
	for at := range len(password) {
		if password[at] == '%' {
			text, found = strings.CutPrefix(text, percent)
		} else {
			text, found = cutByte(text, password[at])
		}
		if !found {
			return "", false
		}
	}
	return text, true
}

// cutByte removes a byte from the start of a text, where it may be plain, escaped, or escaped twice.
func cutByte(text string, wanted byte) (rest string, found bool) {
	isWanted := func(given byte) bool { return given == wanted || (given == '+' && wanted == ' ') }
	for _, escape := range []string{"%25", "%"} {
		if digits, isEscape := strings.CutPrefix(text, escape); isEscape && len(digits) >= 2 {
			if value, err := strconv.ParseUint(digits[:2], 16, 8); err == nil && isWanted(byte(value)) {
				return digits[2:], true
			}
		}
	}
	if text == "" || !isWanted(text[0]) {
		return "", false
	}
	return text[1:], true
}
