package policy

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
)

const (
	// shortestEncoded is the shortest base64 string that is unlikely to occur by chance.
	shortestEncoded = 6
	// anySpace matches white space as it is written in text, a URL, JSON or HTML.
	anySpace = `(?:[\s+` + "\u00a0" + `]` +
		`|%(?:25)?(?:20|0a|0d|09|c2%a0)|%2b` +
		`|\\[nrt]|\\u00(?:20|0a|0d|09|a0)` +
		`|&nbsp;|&#x?0*(?:20|32|a|10|d|13|9);)`
)

var entityOf = map[rune]string{
	'&': "amp", '<': "lt", '>': "gt", '"': "quot", '\'': "apos", '/': "sol", '+': "plus", '=': "equals", '@': "commat",
}

// spellingsOf returns a regular expression, valid in both Go and JavaScript, that matches a value however each of its
// characters is escaped. It never matches only a part of the value: masking a part would confirm a partial guess.
func spellingsOf(value string) string {
	var forms []string
	for _, form := range []string{value, norm.NFC.String(value), norm.NFD.String(value), norm.NFKC.String(value)} {
		if pattern := plainSpellings(form); !slices.Contains(forms, pattern) {
			forms = append(forms, pattern)
		}
	}
	return strings.Join(append(forms, base64Spellings(value)...), "|")
}

// plainSpellings returns a pattern for a value that allows white space between any two characters, as in a card number
// or a wrapped line.
func plainSpellings(value string) string {
	var parts []string
	for _, word := range strings.Fields(value) {
		var characters []string
		for _, character := range word {
			characters = append(characters, escapesOf(character))
		}
		parts = append(parts, strings.Join(characters, `\s*`))
	}
	return strings.Join(parts, anySpace+"*")
}

func escapesOf(character rune) string {
	literal := regexp.QuoteMeta(string(character))
	// No encoder escapes these.
	if character < unicode.MaxASCII && (unicode.IsLetter(character) || unicode.IsDigit(character)) {
		return literal
	}
	var inURL, inJSON string
	for _, each := range []byte(string(character)) {
		inURL += fmt.Sprintf("%%(?:25)?%02x", each)
	}
	for _, unit := range utf16.Encode([]rune{character}) {
		inJSON += fmt.Sprintf(`\\{1,2}u%04x`, unit)
	}
	entities := fmt.Sprintf("#0*%d|#x0*%x", character, character)
	if name, ok := entityOf[character]; ok {
		entities += "|" + name
	}
	forms := []string{inURL, inJSON, "&(?:amp;)?(?:" + entities + ");"}
	if character > unicode.MaxASCII && character <= unicode.MaxLatin1 {
		forms = append(forms, fmt.Sprintf(`%%%02x|\\x%02x`, character, character))
	}
	// CSV doubles a quote, and a browser replaces the characters that a file name cannot contain.
	if character == '"' {
		forms = append(forms, `""`)
	}
	if strings.ContainsRune(`"*/:<>?\|~`, character) {
		forms = append(forms, "_")
	}
	// JSON within JSON escapes its backslashes again.
	if character == '\\' {
		return "(?:" + strings.Join(append(forms, `\\\\\\\\|\\\\|\\`), "|") + ")"
	}
	return "(?:" + strings.Join(append(forms, `(?:\\|%5c){0,3}`+literal), "|") + ")"
}

// base64Spellings returns patterns for a value encoded on its own, and at each of the three offsets that it can have
// within a longer base64 text.
func base64Spellings(value string) []string {
	whole := base64.RawStdEncoding.EncodeToString([]byte(value))
	forms := []string{base64Pattern(whole) + `(?:=|%3d|\\u003d){0,2}`}
	if len(whole) < shortestEncoded {
		forms[0] = `\b` + base64Pattern(whole) + `(?:=+|\b)`
	}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + value))
		from, to := (offset*8+5)/6, (offset+len(value))*8/6
		if to-from < shortestEncoded {
			continue
		}
		// The character at either end may also hold bits of the neighbouring byte, so it can be any character.
		const sharedCharacter = `[\w+/-]?`
		pattern := base64Pattern(encoded[from:to])
		if offset > 0 {
			pattern = sharedCharacter + pattern
		}
		if to < len(encoded) {
			pattern += sharedCharacter
		}
		forms = append(forms, pattern)
	}
	return forms
}

func base64Pattern(encoded string) string {
	return strings.NewReplacer("+", `(?:[+ -]|%2b|\\u002b|&#43;|&#x2b;)`, "/", `(?:\\?/|_|%2f|&#x2f;)`).Replace(encoded)
}
