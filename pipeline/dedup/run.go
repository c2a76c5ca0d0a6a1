package dedup

import (
	"bufio"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
)

const (
	blockHashes = 256
	runBuffer   = 64 << 10
)

// run is a file of sorted hashes. The first hash of each block stays in memory, so a lookup is one read.
type run struct {
	file   *os.File
	size   int64
	firsts []Hash
	block  [blockHashes * hashBytes]byte
}

func (r *run) has(h Hash) (bool, error) {
	after, found := slices.BinarySearchFunc(r.firsts, h, Hash.compare)
	if found || after == 0 {
		return found, nil
	}
	start := int64(after-1) * blockHashes
	count := int(min(blockHashes, r.size-start))
	if _, err := r.file.ReadAt(r.block[:count*hashBytes], start*hashBytes); err != nil {
		return false, err
	}
	_, found = sort.Find(count, func(i int) int { return h.compare(hashAt(r.block[i*hashBytes:])) })
	return found, nil
}

func (r *run) remove() error { return errors.Join(r.file.Close(), os.Remove(r.file.Name())) }

type runWriter struct {
	run *run
	out *bufio.Writer
}

func newRunWriter(dir string) (*runWriter, error) {
	file, err := os.CreateTemp(dir, "dedup-*")
	if err != nil {
		return nil, err
	}
	return &runWriter{run: &run{file: file}, out: bufio.NewWriterSize(file, runBuffer)}, nil
}

// add appends the next hash in order. A write error shows in flush.
func (w *runWriter) add(h Hash) {
	if w.run.size%blockHashes == 0 {
		w.run.firsts = append(w.run.firsts, h)
	}
	w.run.size++
	_, _ = w.out.Write(h.appendTo(w.run.block[:0]))
}

func (w *runWriter) flush() error { return w.out.Flush() }

// runReader walks a run. Its head is valid while left is above 0.
type runReader struct {
	in   *bufio.Reader
	left int64
	head Hash
}

func (r *run) reader() (*runReader, error) {
	reader := &runReader{in: bufio.NewReaderSize(io.NewSectionReader(r.file, 0, r.size*hashBytes), runBuffer), left: r.size + 1}
	return reader, reader.advance()
}

func (r *runReader) advance() error {
	if r.left--; r.left == 0 {
		return nil
	}
	data, err := r.in.Peek(hashBytes)
	if err != nil {
		return err
	}
	r.head = hashAt(data)
	_, err = r.in.Discard(hashBytes)
	return err
}

// merge makes one run of two, and removes them if it succeeds.
func merge(dir string, a, b *run) (*run, error) {
	writer, err := newRunWriter(dir)
	if err != nil {
		return nil, err
	}
	if err := writer.addBoth(a, b); err != nil {
		return nil, errors.Join(err, writer.run.remove())
	}
	return writer.run, errors.Join(a.remove(), b.remove())
}

func (w *runWriter) addBoth(a, b *run) error {
	first, firstErr := a.reader()
	second, secondErr := b.reader()
	if err := errors.Join(firstErr, secondErr); err != nil {
		return err
	}
	for first.left > 0 || second.left > 0 {
		next := first
		if first.left == 0 || second.left > 0 && second.head.compare(first.head) < 0 {
			next = second
		}
		w.add(next.head)
		if err := next.advance(); err != nil {
			return err
		}
	}
	return w.flush()
}
