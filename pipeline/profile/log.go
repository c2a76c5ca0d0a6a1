package profile

import (
	"slices"
	"sync"
)

// log holds the frames in order.
type log struct {
	mu     sync.Mutex
	frames [][]byte
	seq    uint64
	grown  chan struct{}
}

func (l *log) add(payload []byte, seq uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frames, l.seq = append(l.frames, slices.Clone(payload)), seq
	close(l.grown)
	l.grown = make(chan struct{})
}

func (*log) sync() error { return nil }

func (l *log) durable() (uint64, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seq, l.grown
}

func (l *log) read(_ uint64, use func(*frame) bool) error {
	l.mu.Lock()
	frames := l.frames
	l.mu.Unlock()
	for _, payload := range frames {
		if !use(openFrame(payload)) {
			break
		}
	}
	return nil
}
