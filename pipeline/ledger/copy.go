package ledger

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"crowdpick/internal/disk"
	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

const (
	recordsFile = "people.csv"
	// offsetsFile has where each record begins and the last one ends, in 8 bytes each, big-endian.
	// It is renamed into place last.
	offsetsFile = "people.offsets"
	offsetBytes = 8
	// spanRows is how many neighbouring rows are read at once.
	spanRows = 1024
	// gapRows unwanted rows take about as long to read as a further call does.
	gapRows = 64
)

// packageCopy is a package's records, without a header, which can be read by row.
type packageCopy struct{ records, offsets *os.File }

func (c *packageCopy) close() { _, _ = c.records.Close(), c.offsets.Close() }

// Lines hands use a package's records as they stand in its file, and succeeds only if they were all, unaltered.
type Lines func(use func(lines [][]byte) error) error

// Fetch makes the people's rows available to Each, copying the package unless that has been done.
func (l *Ledger) Fetch(source Lines) error {
	l.copying.Lock()
	defer l.copying.Unlock()
	if l.copy != nil {
		return nil
	}
	offsetsPath := filepath.Join(l.dir, offsetsFile)
	if _, err := os.Stat(offsetsPath); errors.Is(err, fs.ErrNotExist) {
		if err := l.writeCopy(source, offsetsPath); err != nil {
			return err
		}
	}
	records, recordsErr := os.Open(filepath.Join(l.dir, recordsFile))
	offsets, offsetsErr := os.Open(offsetsPath)
	opened := &packageCopy{records, offsets}
	if err := errors.Join(recordsErr, offsetsErr); err != nil {
		opened.close()
		return diskFailure(err)
	}
	l.copy = opened
	return nil
}

func (l *Ledger) writeCopy(source Lines, offsetsPath string) error {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	records, recordsErr := os.OpenFile(filepath.Join(l.dir, recordsFile), flags, 0o600)
	offsets, offsetsErr := os.OpenFile(offsetsPath+disk.PartSuffix, flags, 0o600)
	defer (&packageCopy{records, offsets}).close()
	if err := errors.Join(recordsErr, offsetsErr); err != nil {
		return diskFailure(err)
	}
	text, ends := bufio.NewWriterSize(&steadyFile{file: records}, rows.BufferSize), bufio.NewWriterSize(offsets, rows.BufferSize)
	var size, count int64
	_, _ = ends.Write(make([]byte, offsetBytes)) // A bufio.Writer gives its first fault again on every later call.
	err := source(func(lines [][]byte) (err error) {
		for i := 0; i < len(lines) && err == nil; i++ {
			size, count = size+int64(len(lines[i])), count+1
			_, _ = ends.Write(binary.BigEndian.AppendUint64(ends.AvailableBuffer(), uint64(size)))
			_, err = text.Write(lines[i])
		}
		return diskFailure(err)
	})
	if err != nil {
		return err
	} else if count != l.total {
		return model.Lasting("file.changed", fmt.Errorf("the package has %d people in place of %d; generate it again", count, l.total))
	}
	if err := errors.Join(text.Flush(), ends.Flush(), records.Sync()); err != nil {
		return diskFailure(err)
	}
	return diskFailure(disk.PutInPlace(offsets.Name(), offsetsPath))
}

// syncEvery keeps each sync short: the store's commits wait for the same disk.
const syncEvery = 8 << 20

// steadyFile syncs as it grows.
type steadyFile struct {
	file     *os.File
	unsynced int
}

func (f *steadyFile) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	if f.unsynced += n; err == nil && f.unsynced >= syncEvery {
		f.unsynced, err = 0, f.file.Sync()
	}
	return n, err
}

// Reader reads people's rows. It is not safe for concurrent use.
type Reader struct {
	copy          *packageCopy
	fields        int
	offsets, text []byte
	wanted        []uint32
	row           rows.Row
}

// Reader gives a Reader of rows of so many fields, once Fetch has succeeded.
func (l *Ledger) Reader(fields int) *Reader {
	l.copying.Lock()
	defer l.copying.Unlock()
	return &Reader{copy: l.copy, fields: fields}
}

// Each hands use the rows of some people, in order.
func (r *Reader) Each(who *Set, use func(at uint32, row rows.Row) error) error {
	for remaining := who.Iterator(); remaining.HasNext(); {
		r.wanted = append(r.wanted[:0], remaining.Next())
		for remaining.HasNext() && remaining.PeekNext()-r.wanted[0] < spanRows && remaining.PeekNext()-r.wanted[len(r.wanted)-1] <= gapRows {
			r.wanted = append(r.wanted, remaining.Next())
		}
		if err := r.span(use); err != nil {
			return err
		}
	}
	return nil
}

func readAt(file *os.File, into []byte, from, to uint64) ([]byte, error) {
	into = slices.Grow(into[:0], int(to-from))[:to-from]
	_, err := file.ReadAt(into, int64(from))
	return into, diskFailure(err)
}

func (r *Reader) span(use func(at uint32, row rows.Row) error) (err error) {
	first, beyond := r.wanted[0], r.wanted[len(r.wanted)-1]+1
	if r.offsets, err = readAt(r.copy.offsets, r.offsets, uint64(first)*offsetBytes, uint64(beyond+1)*offsetBytes); err != nil {
		return err
	}
	offset := func(at uint32) uint64 { return binary.BigEndian.Uint64(r.offsets[(at-first)*offsetBytes:]) }
	for at := first; at < beyond; at++ {
		if offset(at+1) <= offset(at) || offset(at+1)-offset(at) > rows.MaxRecordBytes {
			return r.damaged(at)
		}
	}
	start := offset(first)
	if r.text, err = readAt(r.copy.records, r.text, start, offset(beyond)); err != nil {
		return err
	}
	for _, at := range r.wanted {
		record := r.text[offset(at)-start : offset(at+1)-start-1]
		if r.row, err = rows.AppendFields(r.row[:0], record, r.fields+1); err != nil || len(r.row) != r.fields {
			return r.damaged(at)
		}
		if err := use(at, r.row); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) damaged(at uint32) error {
	return model.Lasting(codeDamaged, fmt.Errorf("%s is damaged at record %d; remove %s and restart, to have the package copied again", r.copy.records.Name(), at+1, offsetsFile))
}
