// Package words measures and cuts text by characters, so that a cut never splits one.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Len counts characters.
func Len(text string) int { return utf8.RuneCountInString(text) }

// Split divides text after its first n characters.
func Split(text string, n int) (head, tail string) {
	for at := range text {
		if n <= 0 {
			return text[:at], text[at:]
		}
		n--
	}
	return text, ""
}

// SplitAtLine is Split, moved back to the end of a line if one is near.
func SplitAtLine(text string, n int) (head, tail string) {
	head, tail = Split(text, n)
	if end := strings.LastIndexByte(head, '\n') + 1; tail != "" && end > len(head)*3/4 {
		return text[:end], text[end:]
	}
	return head, tail
}

// Clip shortens text to at most n characters, ending it with an ellipsis.
func Clip(text string, n int) string {
	if Len(text) <= n {
		return text
	}
	head, _ := Split(text, n-1)
	return head + "…"
}

// Line is text on one line of at most n characters.
func Line(text string, n int) string {
	return Clip(strings.Join(strings.Fields(text), " "), n)
}

// Quote makes text from a page or a caller safe to put inside a sentence.
func Quote(text string) string { return strconv.Quote(Clip(text, 120)) }

// Count is "1 tab" or "3 tabs".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	kept := make([]string, 0, len(parts))
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}
