// Package sheet reads lists of people as people save them: separated text, bare lists and xlsx.
// What is ambiguous is a Problem, never a guess, since a misread blacklist lets people through.
package sheet

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"

	"crowdpick/internal/model"
)

// The limits past which a file is refused.
const (
	MaxLineBytes     = 1 << 20
	MaxColumns       = 1024
	MaxWorkbookBytes = 256 << 20
	MaxUnzippedBytes = 2 << 30
)

// HeaderMode says whether a file's table begins with the names of its columns.
type HeaderMode int

// The header modes.
const (
	HeaderAuto HeaderMode = iota
	HeaderYes
	HeaderNo
)

// Options say what a file cannot say for itself.
type Options struct {
	// Encoding is an htmlindex name; "" is UTF-8. A byte order mark wins.
	Encoding string
	// WorkDir is where an xlsx is spooled; "" is the system's temporary folder.
	WorkDir string
	// Sheet names the sheet of an xlsx that has several.
	Sheet  string
	Header HeaderMode
}

// Problem is a fault in the file. Its message has personal values masked.
type Problem struct {
	// Line counts from 1, and is 0 for a fault of the whole file.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p *Problem) Error() string {
	if p.Line == 0 {
		return p.Message
	}
	return fmt.Sprintf("line %d: %s", p.Line, p.Message)
}

func problemAt(line int, format string, args ...any) *Problem {
	return &Problem{Line: line, Message: fmt.Sprintf(format, args...)}
}

func tooWide(line int) *Problem {
	return problemAt(line, "it has more than %d columns; delete those that are not needed, and write one person a line", MaxColumns)
}

// quoted shows a name from the file, which may turn out to be someone's phone.
func quoted(text string) string { return model.Quote(model.MaskText(text)) }

// record is a row of the file that is not empty.
type record struct {
	line int
	// cells are trimmed, and end with the last that is filled.
	cells [][]byte
	// written counts the empty cells at the end too.
	written int
	// fault spoils this record only.
	fault *Problem
}

// source is a file format.
type source interface {
	// next gives a record that is valid until the next call, or io.EOF.
	next() (*record, error)
	close() error
}

// peekBytes is how much of a file is checked against the encoding that was named.
const peekBytes = 64 << 10

const (
	zipMagic = "PK\x03\x04"
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

func openSource(ctx context.Context, content io.Reader, options Options) (source, error) {
	in := bufio.NewReaderSize(cancellable{ctx, content}, peekBytes)
	start, err := in.Peek(len(oleMagic))
	switch {
	case err != nil && !isEnd(err):
		return nil, err
	case bytes.HasPrefix(start, []byte(zipMagic)):
		return openWorkbook(ctx, in, options)
	case string(start) == oleMagic:
		return nil, problemAt(0, "this is an old .xls workbook, or one with a password; save it as .xlsx without a password, or as CSV")
	}
	return openText(in, options.Encoding)
}

// isEnd is false for an error that only wraps io.EOF: that is a transfer cut short.
func isEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // A wrapped one must not match.
}

type cancellable struct {
	ctx context.Context
	in  io.Reader
}

func (c cancellable) Read(into []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.in.Read(into)
}
