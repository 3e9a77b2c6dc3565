// Package charset decodes text files in the encodings that editors and spreadsheets use.
package charset

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// Decode converts UTF-8 or UTF-16 data to UTF-8. Other data is read as Windows-1252, and then guessed is true.
func Decode(data []byte) (text []byte, guessed bool, err error) {
	var from encoding.Encoding
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		if bytes.ContainsFunc(data, func(r rune) bool { return r > 0x7F && r != utf8.RuneError }) {
			return nil, false, errors.New("it is partly UTF-8 and partly not; save it as UTF-8")
		}
		from, guessed = charmap.Windows1252, true
	}
	if from != nil {
		if data, err = from.NewDecoder().Bytes(data); err != nil {
			return nil, false, err
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, false, errors.New("it is not text in UTF-8, UTF-16 or Windows-1252")
	}
	// DOS tools end a file with Ctrl-Z.
	return bytes.TrimSuffix(bytes.TrimLeft(data, "\uFEFF"), []byte{0x1A}), guessed, nil
}
