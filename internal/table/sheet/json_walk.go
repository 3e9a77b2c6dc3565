package sheet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"qz/internal/files/scratch"
)

// jsonWalker goes through JSON text without holding more of it than one small value.
type jsonWalker struct {
	text    *io.SectionReader
	start   int64
	input   *pieceReader
	decoder *json.Decoder
}

func walkJSON(ctx context.Context, text *io.SectionReader, start int64) *jsonWalker {
	input := &pieceReader{ctx: ctx, from: io.NewSectionReader(text, start, text.Size())}
	return &jsonWalker{text, start, input, json.NewDecoder(input)}
}

// offset returns how far into the text the walker is.
func (w *jsonWalker) offset() int64 { return w.start + w.decoder.InputOffset() }

// more reports whether the present list or object has another element.
func (w *jsonWalker) more() bool {
	w.input.taken = 0
	return w.decoder.More()
}

// peek returns the first byte of the next value, and where it is, without consuming it. The byte is 0 at the end.
func (w *jsonWalker) peek() (sign byte, offset int64, err error) {
	window := make([]byte, 64)
	for offset = w.offset(); ; offset += int64(len(window)) {
		count, err := w.text.ReadAt(window, offset)
		if rest := bytes.TrimLeft(window[:count], " \t\r\n:,"); len(rest) > 0 {
			return rest[0], offset + int64(count-len(rest)), nil
		} else if errors.Is(err, io.EOF) {
			return 0, offset + int64(count), nil
		} else if err != nil {
			return 0, 0, err
		}
	}
}

// token consumes a bracket or a key. It returns the key.
func (w *jsonWalker) token() (string, error) {
	w.input.taken = 0
	token, err := w.decoder.Token()
	key, _ := token.(string)
	return key, w.explain(err)
}

// value consumes a whole value.
func (w *jsonWalker) value() (value json.RawMessage, err error) {
	w.input.taken = 0
	err = w.decoder.Decode(&value)
	return value, w.explain(err)
}

// elements consumes a list or an object. `visit` must consume one element.
func (w *jsonWalker) elements(visit func() error) error {
	_, err := w.token()
	for err == nil && w.more() {
		err = visit()
	}
	if err == nil {
		_, err = w.token()
	}
	return err
}

// end returns an error if anything but white space is left.
func (w *jsonWalker) end() error {
	_, err := w.decoder.Token()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return w.explain(cmp.Or(err, errors.New("more follows the list of rows")))
}

// explain adds the line to an error of the decoder.
func (w *jsonWalker) explain(cause error) error {
	if cause == nil || w.input.ctx.Err() != nil || errors.Is(cause, scratch.ErrDisk) {
		return cause
	}
	_, offset, peekErr := w.peek()
	rest, err := bytesAt(w.text, offset, longestPiece)
	if err := cmp.Or(peekErr, err); err != nil {
		return err
	}
	if errors.Is(cause, errLongPiece) {
		return tooLong("the value in line", w.lineAt(offset))
	} else if errors.Is(cause, io.EOF) {
		cause = io.ErrUnexpectedEOF
	}
	// The decoder does not say where in the value its error is.
	again := json.NewDecoder(bytes.NewReader(rest)).Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](again); ok {
		offset += max(syntax.Offset-1, 0)
	} else if errors.Is(again, io.ErrUnexpectedEOF) {
		offset += int64(len(bytes.TrimSpace(rest)))
	}
	return fmt.Errorf("line %d is not JSON (%w)", w.lineAt(offset), cause)
}

func (w *jsonWalker) lineAt(offset int64) int {
	before, piece, number := io.NewSectionReader(w.text, 0, offset), make([]byte, 64<<10), 1
	for {
		count, err := before.Read(piece)
		if number += bytes.Count(piece[:count], []byte("\n")); err != nil {
			return number
		}
	}
}
