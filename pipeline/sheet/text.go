package sheet

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crowdpick/internal/model"
)

const defaultEncoding = "utf-8"

// class is what a byte means to the scanner.
type class uint8

const (
	ordinary class = iota
	separator
	lineEnd
	// unusual bytes make their record worth checking for valid text.
	unusual
)

// text reads separated text. Unlike encoding/csv it allocates nothing for a record and takes a lone CR as a line end.
type text struct {
	in       io.Reader
	encoding string
	buffer   []byte
	// rest is the part of buffer that is still to be parsed.
	rest    []byte
	ended   bool
	classes [256]class
	// line is the number of the line that rest begins with.
	line      int
	record    record
	unescaped []byte
}

// errMore says that the record goes on past what has been read.
var errMore = errors.New("more text is needed")

func openText(in io.Reader, encoding string) (source, error) {
	encoding = cmp.Or(encoding, defaultEncoding)
	charset, err := htmlindex.Get(encoding)
	if err != nil {
		return nil, problemAt(0, `%s is not a known encoding; write a name like "gbk" or "windows-1252"`, model.Quote(encoding))
	}
	encoding, _ = htmlindex.Name(charset)
	t := &text{
		in:       transform.NewReader(in, unicode.BOMOverride(charset.NewDecoder())),
		encoding: encoding,
		buffer:   make([]byte, MaxLineBytes+len("\r\n")),
		line:     1,
	}
	if err := t.fill(); err != nil {
		return nil, err
	}
	t.separateBy(t.chooseSeparators())
	return t, nil
}

func (t *text) close() error { return nil }

func (t *text) separateBy(separators string) {
	t.classes = [256]class{0: unusual, '\r': lineEnd, '\n': lineEnd}
	for letter := utf8.RuneSelf; letter < len(t.classes); letter++ {
		t.classes[letter] = unusual
	}
	for _, letter := range []byte(separators) {
		t.classes[letter] = separator
	}
}

func (t *text) fill() error {
	held := copy(t.buffer, t.rest)
	if held == len(t.buffer) {
		return problemAt(t.line, "it is longer than %d MiB; write one person a line, and look for a quote that is never closed", MaxLineBytes>>20)
	}
	for held < len(t.buffer) && !t.ended {
		read, err := t.in.Read(t.buffer[held:])
		if held, t.ended = held+read, isEnd(err); err != nil && !t.ended {
			return err
		}
	}
	t.rest = t.buffer[:held]
	return nil
}

func (t *text) next() (*record, error) {
	for len(t.rest) > 0 || !t.ended {
		err := t.parse()
		if err == nil && (len(t.record.cells) > 0 || t.record.fault != nil) {
			return &t.record, nil
		}
		if err != nil && errors.Is(err, errMore) {
			err = t.fill()
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

// parse takes one record, perhaps an empty one, off rest. It leaves the buffer as it is.
func (t *text) parse() error {
	data, r := t.rest, &t.record
	r.line, r.cells, r.written, r.fault, t.unescaped = t.line, r.cells[:0], 0, nil, t.unescaped[:0]
	at, lines, filled, suspect := 0, 1, 0, false
	for {
		cell, afterQuote, err := t.quotedCell(data, at)
		if err != nil {
			return err
		}
		start := max(at, afterQuote)
		end, odd := t.cellEnd(data, start)
		bare := trim(data[start:end])
		if afterQuote == 0 {
			cell = bare
		} else {
			lines, odd, cell = lines+countLineEnds(cell), true, trim(cell)
			if len(bare) > 0 {
				r.fault = problemAt(r.line, `text follows a closing quote; put the whole value in quotes, and write a quote inside it as ""`)
			}
		}
		if r.written++; len(cell) > 0 {
			filled = r.written
		}
		if r.written <= MaxColumns {
			r.cells = append(r.cells, cell)
		}
		if at, suspect = end+1, suspect || odd; end == len(data) || t.classes[data[end]] == lineEnd {
			break
		}
	}
	if !t.ended && (at > len(data) || at == len(data) && data[at-1] == '\r') {
		return errMore
	}
	if at < len(data) && data[at-1] == '\r' && data[at] == '\n' {
		at++
	}
	at = min(at, len(data))
	if suspect && !isText(data[:at]) {
		return t.notText(r.line)
	}
	if lines > 1 && r.written > 1 && r.fault == nil && t.joinsRows(data[:at], r.written) {
		r.fault = problemAt(r.line, "a quote here and one on line %d make one row of several people; delete both quotes", r.line+lines-1)
	}
	if filled > MaxColumns {
		return tooWide(r.line)
	}
	r.cells, t.rest, t.line = r.cells[:filled], data[at:], t.line+lines
	return nil
}

func (t *text) notText(line int) *Problem {
	if t.encoding == defaultEncoding {
		return problemAt(line, `it is not valid UTF-8 text; save the file as UTF-8, or name its encoding (such as "gbk") in the encoding option or the config key files.encoding`)
	}
	return problemAt(line, `it is not valid %s text; name its real encoding (such as "utf-8") in the encoding option or the config key files.encoding`, t.encoding)
}

func (t *text) cellEnd(data []byte, at int) (end int, odd bool) {
	for ; at < len(data); at++ {
		if kind := t.classes[data[at]]; kind == unusual {
			odd = true
		} else if kind != ordinary {
			break
		}
	}
	return at, odd
}

// quotedCell reads the cell at data[at] if it is in quotes. If it is not, after is 0.
func (t *text) quotedCell(data []byte, at int) (cell []byte, after int, err error) {
	for at < len(data) && data[at] == ' ' {
		at++
	}
	if at == len(data) || data[at] != '"' {
		return nil, 0, nil
	}
	start := len(t.unescaped)
	for at++; ; at++ {
		length := bytes.IndexByte(data[at:], '"')
		if length < 0 && t.ended {
			return nil, 0, problemAt(t.line, "a quote is never closed; close it or delete it")
		} else if length < 0 {
			return nil, 0, errMore
		}
		t.unescaped = append(t.unescaped, data[at:at+length]...)
		if at += length + 1; at == len(data) || data[at] != '"' {
			return t.unescaped[start:], at, nil
		}
		t.unescaped = append(t.unescaped, '"')
	}
}

func countLineEnds(cell []byte) int {
	return bytes.Count(cell, []byte("\n")) + bytes.Count(cell, []byte("\r")) - bytes.Count(cell, []byte("\r\n"))
}

// isText looks for U+FFFD too, which is what a decoder makes of bytes that it cannot read.
func isText(line []byte) bool {
	return utf8.Valid(line) && bytes.IndexByte(line, 0) < 0 && !bytes.Contains(line, []byte("\ufffd"))
}
