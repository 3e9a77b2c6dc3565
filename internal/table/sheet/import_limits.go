package sheet

import (
	"context"
	"errors"
	"io"

	"qz/internal/fault"
	"qz/internal/table"
)

// longestPiece limits what a parser may read to find one row or one token. It leaves room for a row of the largest size
// in which every character is escaped.
const longestPiece = 8 * table.MostRowBytes

var errLongPiece = errors.New("a part of it is far longer than a row may be")

// pieceReader feeds a parser that keeps all of a token in memory. It fails if one token is too long, or if the import
// is cancelled.
type pieceReader struct {
	ctx  context.Context
	from io.Reader
	// taken counts the bytes of the present piece. The parser's caller sets it to 0 before each.
	taken int
}

func (r *pieceReader) Read(into []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, r.ctx.Err()
	} else if r.taken > longestPiece {
		return 0, errLongPiece
	}
	count, err := r.from.Read(into[:min(len(into), 64<<10)])
	r.taken += count
	return count, err
}

func overLimit(format string, args ...any) *fault.Error {
	return fault.New(fault.LimitExceeded, format+".", args...)
}

func tooManyRows() error {
	return overLimit("it has over %d rows, which is all that a table takes", table.MostRows).Advise("Split it.")
}

func tooLong(unit string, number int) *fault.Error {
	return overLimit("%s %d is over %d KiB, which is all that a row takes", unit, number, table.MostRowBytes>>10)
}
