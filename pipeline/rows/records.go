package rows

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

const (
	chunkBytes     = 64 << 10
	chunksInFlight = 16
)

// ErrMalformed says that a file is not as a Writer writes them.
var ErrMalformed = errors.New("it is not a package file")

// Records is a run of a file's records, each as it stands there and with its first fields.
type Records struct {
	// Lines holds each record with its line end.
	Lines [][]byte
	Rows  []Row

	fields Row
}

// split takes the whole records from the start of text, and gives the rest.
func (r *Records) split(text []byte, fields int) (rest []byte, err error) {
	r.Lines, r.Rows, r.fields, rest = r.Lines[:0], r.Rows[:0], r.fields[:0], text
	quoted := bytes.IndexByte(rest, '"') >= 0
	for {
		end := bytes.IndexByte(rest, '\n') + 1
		if quoted {
			end, _, _ = splitRecords(rest, false)
		}
		if end == 0 {
			break
		}
		record, before := rest[:end-1], len(r.fields)
		if quoted && bytes.IndexByte(record, '"') >= 0 {
			record = bytes.Clone(record) // Unquoting would spoil the line.
		}
		if r.fields, err = AppendFields(r.fields, record, fields); err != nil || len(r.fields) < before+fields {
			return nil, ErrMalformed
		}
		r.Lines, rest = append(r.Lines, rest[:end]), rest[end:]
	}
	r.Rows = slices.AppendSeq(r.Rows, slices.Chunk(r.fields, fields))
	return rest, nil
}

// InRecords reads a file that a Writer wrote on a core of its own, and hands it to consume in order.
// Decoding only the first so many fields makes it the quick way through a package.
func InRecords(ctx context.Context, file io.Reader, fields int, consume func(*Records) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	var producer sync.WaitGroup
	defer producer.Wait()
	defer stop(nil)
	filled, free := make(chan []byte, chunksInFlight), make(chan []byte, chunksInFlight)
	for range chunksInFlight {
		free <- make([]byte, chunkBytes)
	}
	var produced error
	producer.Go(func() {
		defer close(filled)
		for produced == nil {
			select {
			case chunk := <-free:
				var n int
				n, produced = file.Read(chunk[:chunkBytes])
				filled <- chunk[:n]
			case <-ctx.Done():
				produced = context.Cause(ctx)
			}
		}
	})
	var records Records
	var text []byte
	for chunk := range filled {
		text = append(text, chunk...)
		free <- chunk
		rest, err := records.split(text, fields)
		if err != nil || len(rest) > MaxRecordBytes {
			return ErrMalformed
		}
		if err := consume(&records); err != nil {
			return err
		}
		text = append(text[:0], rest...)
	}
	if produced != io.EOF { //nolint:errorlint // One wrapped in another error reports a cut.
		return produced
	} else if len(text) > 0 {
		return ErrMalformed
	}
	return nil
}
