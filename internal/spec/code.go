package spec

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"qz/internal/words"
)

var (
	// patternFlags matches the two ways in which a query's pattern can have flags.
	patternFlags = regexp.MustCompile(`(?s)^/(.+)/([imsu]*)$|^\(\?(i)\)(.*)$`)
	// plainPattern matches a pattern that means the same between slashes.
	plainPattern = regexp.MustCompile(`^([^\\/\pC\p{Zl}\p{Zp}]|\\[ -~])+$`)
)

// escape writes text for the inside of a JavaScript string. What cannot be seen is written as its number.
func escape(text string, delimiter rune) string {
	var code strings.Builder
	for at, r := range text {
		switch {
		case r == delimiter || r == '\\' || (delimiter == '`' && strings.HasPrefix(text[at:], "${")):
			code.WriteString(`\` + string(r))
		case r == '\n':
			code.WriteString(`\n`)
		case r == '\t':
			code.WriteString(`\t`)
		case !unicode.IsPrint(r):
			fmt.Fprintf(&code, `\u{%x}`, r)
		default:
			code.WriteRune(r)
		}
	}
	return code.String()
}

// quote returns a JavaScript string.
func quote(text string) string {
	if strings.Contains(text, `"`) && !strings.Contains(text, "'") {
		return "'" + escape(text, '\'') + "'"
	}
	return `"` + escape(text, '"') + `"`
}

// template returns the code for a text in which some parts are expressions. partAt returns the expression for the part
// that begins at an index and that part's length, which is 0 if none begins there.
func template(text string, partAt func(at int) (code string, length int)) string {
	var written strings.Builder
	plainFrom := 0
	for at := 0; at < len(text); {
		code, length := partAt(at)
		if length == len(text) {
			return code
		}
		if length > 0 {
			written.WriteString(escape(text[plainFrom:at], '`') + "${" + code + "}")
			plainFrom = at + length
		} else {
			_, length = utf8.DecodeRuneInString(text[at:])
		}
		at += length
	}
	if plainFrom == 0 {
		return quote(text)
	}
	return "`" + written.String() + escape(text[plainFrom:], '`') + "`"
}

// pattern returns the code for a query's pattern. With `isForText`, it allows for the white space around an element's
// text, which Playwright keeps when it tries a regular expression.
func (t *translator) pattern(given string, isForText bool) string {
	source, flags := given, ""
	if parts := patternFlags.FindStringSubmatch(given); parts != nil {
		source, flags = parts[1]+parts[4], parts[2]+parts[3]
	}
	if rest, isAnchored := strings.CutPrefix(source, "^"); isAnchored && isForText {
		source = `^\s*` + rest
	}
	if rest, isAnchored := strings.CutSuffix(source, "$"); isAnchored && isForText && !strings.HasSuffix(rest, `\`) {
		source = rest + `\s*$`
	}
	if code := t.literal(source); code != quote(source) || !plainPattern.MatchString(source) {
		return fmt.Sprintf("new RegExp(%s, %s)", code, quote(flags))
	}
	return "/" + source + "/" + flags
}

// object returns the code for an object. It leaves out empty properties, and is empty itself if all are.
func object(properties ...string) string {
	if joined := words.Join(", ", properties...); joined != "" {
		return "{ " + joined + " }"
	}
	return ""
}

// list returns the code for an array.
func list(items []string, code func(string) string) string {
	written := make([]string, len(items))
	for at, item := range items {
		written[at] = code(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// call returns the code for a call. It leaves out empty arguments.
func call(function string, args ...string) string {
	return function + "(" + words.Join(", ", args...) + ")"
}

// await returns a statement that awaits a call.
func await(function string, args ...string) string { return "await " + call(function, args...) + ";" }

// onlyIf returns the code if the condition holds, and otherwise nothing.
func onlyIf(condition bool, code string) string {
	if condition {
		return code
	}
	return ""
}
