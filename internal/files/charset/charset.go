// Package charset decodes text files in the encodings that editors and spreadsheets use.
package charset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const pieceBytes = 32 << 10

// Decode converts UTF-8 or UTF-16 data to UTF-8. Other data is read as Windows-1252, and then guessed is true.
func Decode(data []byte) (text []byte, guessed bool, err error) {
	var decoded bytes.Buffer
	if guessed, err = Copy(&decoded, data); err != nil {
		return nil, false, err
	}
	return decoded.Bytes(), guessed, nil
}

// Copy is like Decode, but writes the text in pieces, because it can be three times as large as the data.
func Copy(to io.Writer, data []byte) (guessed bool, err error) {
	from := encoding.Nop
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		if bytes.ContainsFunc(data, func(r rune) bool { return r > 0x7F && r != utf8.RuneError }) {
			return false, errors.New("it is partly UTF-8 and partly not; save it as UTF-8")
		}
		from, guessed = charmap.Windows1252, true
	}
	text := bufio.NewReaderSize(from.NewDecoder().Reader(bytes.NewReader(data)), pieceBytes)
	for first := true; ; first = false {
		piece, err := text.Peek(pieceBytes)
		isLast := errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return false, err
		} else if bytes.IndexByte(piece, 0) >= 0 {
			return false, errors.New("it is not text in UTF-8, UTF-16 or Windows-1252")
		}
		if isLast {
			// DOS tools end a file with Ctrl-Z.
			piece = bytes.TrimSuffix(piece, []byte{0x1A})
		} else {
			// This may be the last byte of the file, so it waits for the next piece.
			piece = piece[:len(piece)-1]
		}
		_, _ = text.Discard(len(piece))
		if first {
			piece = bytes.TrimLeft(piece, "\uFEFF")
		}
		if _, err := to.Write(piece); err != nil || isLast {
			return guessed, err
		}
	}
}
