// Package rows writes and reads package files: RFC 4180 CSV with LF line ends. It also splits JSON Lines.
// encoding/csv cannot serve: it writes a record of one empty field as a blank line, skips blank
// lines, and reads a CRLF within a value as LF. Each of these loses or changes a person's data.
package rows

import (
	"bytes"
	"io"
)

// Row is one record. A nil field is NULL. A Row handed to a callback is valid only during the call.
type Row [][]byte

// FromStrings makes a Row.
func FromStrings(fields []string) Row {
	row := make(Row, len(fields))
	for i, field := range fields {
		row[i] = []byte(field)
	}
	return row
}

// Strings copies a Row, with NULL as "".
func (r Row) Strings() []string {
	fields := make([]string, len(r))
	for i, field := range r {
		fields[i] = string(field)
	}
	return fields
}

// BufferSize makes a large file cost few system calls.
const BufferSize = 256 << 10

var needsQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true}

// Writer writes records. Call Flush after the last.
type Writer struct {
	out    io.Writer
	buffer []byte
	size   int
}

// NewWriter makes a Writer.
func NewWriter(out io.Writer) *Writer { return NewWriterSize(out, BufferSize) }

// NewWriterSize makes a Writer that gathers about size bytes before it writes.
func NewWriterSize(out io.Writer, size int) *Writer { return &Writer{out: out, size: size} }

// Write adds a record.
func (w *Writer) Write(row Row) error {
	start, line := len(w.buffer), w.buffer
	for _, field := range row {
		line = append(append(line, field...), ',')
	}
	// Most records need no quotes, which is much quicker to see in the whole than field by field.
	if record := line[start:]; len(record) > 1 && bytes.Count(record, []byte{','}) == len(row) && !hasQuoteOrLineEnd(record) {
		line[len(line)-1] = '\n'
	} else {
		line = appendCarefully(line[:start], row)
	}
	if w.buffer = line; len(w.buffer) < w.size {
		return nil
	}
	return w.Flush()
}

func hasQuoteOrLineEnd(text []byte) bool {
	return bytes.IndexByte(text, '"') >= 0 || bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0
}

func appendCarefully(line []byte, row Row) []byte {
	for i, field := range row {
		if i > 0 {
			line = append(line, ',')
		}
		if isPlain(field) && (len(field) > 0 || len(row) > 1) {
			line = append(line, field...)
		} else {
			line = appendQuoted(line, field)
		}
	}
	return append(line, '\n')
}

// WriteLine adds a record as another Writer wrote it, with its line end.
func (w *Writer) WriteLine(line []byte) error {
	if w.buffer = append(w.buffer, line...); len(w.buffer) < w.size {
		return nil
	}
	return w.Flush()
}

func isPlain(field []byte) bool {
	for _, letter := range field {
		if needsQuotes[letter] {
			return false
		}
	}
	return true
}

func appendQuoted(line, field []byte) []byte {
	line = append(line, '"')
	for at := bytes.IndexByte(field, '"'); at >= 0; at = bytes.IndexByte(field, '"') {
		line, field = append(append(line, field[:at+1]...), '"'), field[at+1:]
	}
	return append(append(line, field...), '"')
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	_, err := w.out.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}
