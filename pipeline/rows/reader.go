package rows

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
)

// MaxRecordBytes is above the largest row that a database sends by default.
const MaxRecordBytes = 64 << 20

// Reader reads back, unchanged, what a Writer wrote.
type Reader struct {
	records *bufio.Scanner
	number  int64
	row     Row
}

// NewReader makes a Reader.
func NewReader(in io.Reader) *Reader {
	records := bufio.NewScanner(in)
	records.Buffer(make([]byte, BufferSize), MaxRecordBytes)
	records.Split(splitRecords)
	return &Reader{records: records}
}

var errCutOff = errors.New("the file ends in the middle of it")

// splitRecords cuts at each line end that is outside quotes.
func splitRecords(data []byte, atEOF bool) (advance int, record []byte, err error) {
	for quotes := 0; ; {
		end := bytes.IndexByte(data[advance:], '\n')
		if end < 0 {
			break
		}
		quotes += bytes.Count(data[advance:advance+end], []byte{'"'})
		if advance += end + 1; quotes%2 == 0 {
			// A Writer quotes every CR, so one that stands here is another program's line end.
			return advance, bytes.TrimSuffix(data[:advance-1], []byte{'\r'}), nil
		}
	}
	if atEOF && len(data) > 0 {
		return 0, nil, errCutOff
	}
	return 0, nil, nil
}

// Read gives the next record, which is valid until the next call, or io.EOF.
func (r *Reader) Read() (Row, error) {
	r.number++
	if !r.records.Scan() {
		if err := r.records.Err(); err != nil {
			return nil, fmt.Errorf("record %d: %w", r.number, err)
		}
		return nil, io.EOF
	}
	var err error
	if r.row, err = AppendFields(r.row[:0], r.records.Bytes(), math.MaxInt); err != nil {
		return nil, fmt.Errorf("record %d: %w", r.number, err)
	}
	return r.row, nil
}

var errAfterQuote = errors.New("text follows a closing quote")

// AppendFields decodes at most limit fields of a record without its line end, in place.
func AppendFields(row Row, record []byte, limit int) (Row, error) {
	for more := true; more && limit > 0; limit-- {
		field := record
		if len(record) > 0 && record[0] == '"' {
			field, record = unquote(record)
			if record, more = bytes.CutPrefix(record, []byte{','}); !more && len(record) > 0 {
				return row, errAfterQuote
			}
		} else if comma := bytes.IndexByte(record, ','); comma >= 0 { //nolint:modernize // bytes.Cut is slower, and this runs for every field.
			field, record = record[:comma], record[comma+1:]
		} else {
			more = false
		}
		row = append(row, field)
	}
	return row, nil
}

// unquote decodes the quoted field that record begins with, in place.
func unquote(record []byte) (field, rest []byte) {
	field, rest = record[:0], record[1:]
	for {
		part, after, _ := bytes.Cut(rest, []byte{'"'})
		field = append(field, part...)
		if len(after) == 0 || after[0] != '"' {
			return field, after
		}
		field, rest = append(field, '"'), after[1:]
	}
}
