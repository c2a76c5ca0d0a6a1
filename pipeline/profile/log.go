package profile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"sync"
	"time"

	"crowdpick/internal/disk"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

const (
	segmentPattern = "%08d-%d-%d.log"
	// markBytes is how far a reader of the feed must skip at most, once a segment has been read.
	markBytes = 64 << 10
	// pendingBytes of frames are written without being asked.
	pendingBytes = 16 << 20
)

// segment is one file of the log. All but the last never change.
type segment struct {
	number int
	// after is the seq of the last entry before it, and begun is a Unix second.
	after uint64
	begun int64
	// size counts what is surely on disk.
	size  int64
	marks []mark
}

// mark is where a frame begins.
type mark struct {
	after  uint64
	offset int64
}

func (s *segment) path(dir string) string {
	return filepath.Join(dir, fmt.Sprintf(segmentPattern, s.number, s.after, s.begun))
}

// log takes frames in order. Those that wait together share one fsync.
type log struct {
	dir string
	// begin makes the folder's first files, if there is no segment yet.
	begin func() error

	// writing is held while the last segment is written or replaced.
	writing sync.Mutex
	file    *os.File
	spare   []byte

	mu       sync.Mutex
	segments []*segment
	pending  []byte
	// added is the seq at the end of pending, and seq the newest on disk.
	added, seq uint64
	grown      chan struct{}
	// fault is why the last write failed, or nil.
	fault  error
	closed bool
}

func (l *log) add(payload []byte, seq uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending, l.added = appendFrame(l.pending, payload), seq
}

// ready refuses a change while earlier ones cannot be written, so that memory never runs far ahead of the disk.
func (l *log) ready() error {
	l.mu.Lock()
	closed, behind := l.closed, l.fault != nil || len(l.pending) > pendingBytes
	l.mu.Unlock()
	if closed {
		return model.Errorf(model.CodeUnavailable, "the server is stopping; send it again")
	} else if behind {
		return l.sync()
	}
	return nil
}

// sync returns once all that was added is on disk.
func (l *log) sync() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	frames, seq := l.pending, l.added
	if len(frames) > 0 {
		l.pending, l.spare = l.spare[:0], nil
	}
	l.mu.Unlock()
	if len(frames) == 0 {
		return nil
	}
	last, err := l.write(frames)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault = nil; err != nil {
		l.pending, l.fault = append(frames, l.pending...), files.LocalFailure("profiles", err)
		return l.fault
	}
	last.size, l.seq, l.spare = last.size+int64(len(frames)), seq, frames
	close(l.grown)
	l.grown = make(chan struct{})
	return nil
}

// write goes over whatever a failed write left, which began with the same bytes.
func (l *log) write(frames []byte) (*segment, error) {
	if l.begin != nil {
		if err := l.begin(); err != nil {
			return nil, err
		}
		l.begin = nil
	}
	last := l.last()
	if _, err := l.file.WriteAt(frames, last.size); err != nil {
		return nil, err
	}
	return last, l.file.Sync()
}

// last is nil before the first change.
func (l *log) last() *segment {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.segments) == 0 {
		return nil
	}
	return l.segments[len(l.segments)-1]
}

// startSegment needs writing held, and all before it on disk.
func (l *log) startSegment(now time.Time) (*segment, error) {
	next := &segment{number: 1, after: l.seq, begun: now.Unix()}
	if last := l.last(); last != nil {
		next.number = last.number + 1
	}
	file, err := os.OpenFile(next.path(l.dir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := disk.Sync(l.dir); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if l.file != nil {
		_ = l.file.Close() // It has been synced.
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file, l.segments = file, append(l.segments, next)
	return next, nil
}

// trim removes the segments before a number that ended by a time.
func (l *log) trim(before int, ended time.Time) error {
	for {
		l.mu.Lock()
		if len(l.segments) < 2 || l.segments[0].number >= before || l.segments[1].begun > ended.Unix() {
			l.mu.Unlock()
			return nil
		}
		oldest := l.segments[0]
		l.mu.Unlock()
		if err := os.Remove(oldest.path(l.dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		l.mu.Lock()
		l.segments = l.segments[1:]
		l.mu.Unlock()
	}
}

// since measures the segments from a number on, and gives when the first of them began.
func (l *log) since(number int) (bytes int64, begun time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range slices.Backward(l.segments) {
		if s.number >= number {
			bytes, begun = bytes+s.size, time.Unix(s.begun, 0)
		}
	}
	return bytes, begun
}

func (l *log) durable() (uint64, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seq, l.grown
}

func (l *log) close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	err := l.sync()
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.file != nil {
		err, l.file = errors.Join(err, l.file.Close()), nil
	}
	return err
}

func feedRemoved(after uint64) error {
	return model.Errorf(model.CodeRemoved, "the entries right after %d are older than profiles.feed_keep, and have been removed; take everybody anew with a pick, or ask for after=0, the oldest that is kept", after)
}

// read hands use the frames on disk, from one at or before the entry that follows a seq, until it gives false.
func (l *log) read(after uint64, use func(*frame) bool) error {
	l.mu.Lock()
	segments := l.segments
	l.mu.Unlock()
	first := sort.Search(len(segments), func(i int) bool { return segments[i].after > after }) - 1
	if first < 0 && after > 0 {
		return feedRemoved(after)
	}
	for _, s := range segments[max(first, 0):] {
		if more, err := l.readSegment(s, after, use); errors.Is(err, fs.ErrNotExist) {
			return feedRemoved(after)
		} else if err != nil {
			return files.LocalFailure("profiles", fmt.Errorf("%s: %w", s.path(l.dir), err))
		} else if !more {
			break
		}
	}
	return nil
}

func (l *log) readSegment(s *segment, after uint64, use func(*frame) bool) (more bool, _ error) {
	file, err := os.Open(s.path(l.dir))
	if err != nil {
		return false, err
	}
	defer file.Close()
	var from int64
	l.mu.Lock()
	if at := sort.Search(len(s.marks), func(i int) bool { return s.marks[i].after > after }); at > 0 {
		from = s.marks[at-1].offset
	}
	frames := newFrameReader(file, from, s.size)
	l.mu.Unlock()
	for ; ; from = frames.offset {
		payload, err := frames.next()
		if errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		f := openFrame(payload)
		l.mu.Lock()
		if len(s.marks) == 0 || from >= s.marks[len(s.marks)-1].offset+markBytes {
			s.marks = append(s.marks, mark{f.after, from})
		}
		l.mu.Unlock()
		if !use(f) {
			return false, f.err
		}
	}
}
