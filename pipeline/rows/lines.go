package rows

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// LineReader reads JSON Lines. Unlike a bufio.Scanner, it goes on after a line that is too long.
type LineReader struct {
	// Number is that of the last line read, from 1.
	Number int64

	from  *bufio.Reader
	limit int
	line  []byte
}

// NewLineReader reads lines of at most limit bytes.
func NewLineReader(from io.Reader, limit int) *LineReader {
	return &LineReader{from: bufio.NewReaderSize(from, 32<<10), limit: limit}
}

// Next gives a line without its LF, valid until the next call. Of a long line it gives only the start.
// The last line comes with io.EOF. With any other error the line is cut short, and must not be used.
func (r *LineReader) Next() (line []byte, long bool, err error) {
	r.Number, r.line = r.Number+1, r.line[:0]
	for {
		part, err := r.from.ReadSlice('\n')
		if len(r.line) <= r.limit {
			r.line = append(r.line, bytes.TrimSuffix(part, []byte("\n"))...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return r.line, len(r.line) > r.limit, err
		}
	}
}
