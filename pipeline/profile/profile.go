// Package profile keeps every person's typed tags in memory, in columns with roaring bitmaps over them,
// and on disk as a snapshot and a log. The log is also the change feed.
package profile

import (
	"cmp"
	"sync"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/pipeline/dedup"
)

// Folder is the profiles' own, within the data folder.
const Folder = "profiles"

// Options are fixed while the profiles are open.
type Options struct {
	// Dir is the profiles' folder, which is made at the first change.
	Dir   string
	Clock clock.Clock
	// Zone is the server's.
	Zone       *time.Location
	Normalizer dedup.Normalizer
}

// Profiles is everybody's profile. It is safe for concurrent use.
type Profiles struct {
	options Options
	log     *log

	mu     sync.RWMutex
	state  *state
	writer writer
}

// Open reads the profiles into memory.
func Open(options Options) (*Profiles, error) {
	options.Clock, options.Zone = cmp.Or[clock.Clock](options.Clock, clock.System{}), cmp.Or(options.Zone, time.UTC)
	p := &Profiles{options: options, state: newState(), log: &log{grown: make(chan struct{})}}
	p.writer = writer{state: p.state, options: &p.options, touched: map[tagID]bool{}}
	return p, nil
}

// Close ends all changes.
func (p *Profiles) Close() error { return p.log.sync() }

// change makes one frame of the log, which is on disk after the next sync. If do fails, it must have changed nothing.
func (p *Profiles) change(origin string, do func(*writer) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := &p.writer
	w.origin, w.now = origin, p.options.Clock.Now()
	w.stamp, w.records = stampOf(w.now), appendFrameHead(w.records[:0], w.seq, w.now, origin)
	empty := len(w.records)
	err := do(w)
	for id := range w.touched {
		w.records = appendNamed(w.records, recordTouch, "", uint64(id))
	}
	if clear(w.touched); len(w.records) > empty {
		p.log.add(w.records, w.seq)
	}
	return err
}

// commit is change, and returns once that is on disk.
func (p *Profiles) commit(origin string, do func(*writer) error) error {
	if err := p.change(origin, do); err != nil {
		return err
	}
	return p.log.sync()
}
