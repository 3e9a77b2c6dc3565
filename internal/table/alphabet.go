package table

import (
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// collatedBytes is how much of a text is ordered by Unicode's rules. Their keys are five times as long as the text.
const collatedBytes = 256

// A collator is not safe for concurrent use.
type collator struct {
	*collate.Collator
	buffer collate.Buffer
}

var collators = sync.Pool{New: func() any {
	return &collator{Collator: collate.New(language.Und, collate.IgnoreCase)}
}}

// alphabeticKey returns a string whose bytes order texts as a dictionary does: an accented letter comes with its plain
// letter, and case does not count.
func alphabeticKey(text string) string {
	text = strings.ToLower(text)
	end := min(len(text), collatedBytes)
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	c := collators.Get().(*collator)
	defer collators.Put(c)
	c.buffer.Reset()
	return string(c.KeyFromString(&c.buffer, text[:end])) + "\x00\x00" + text[end:]
}
