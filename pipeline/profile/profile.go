// Package profile keeps every person's typed tags in memory, in columns with roaring bitmaps over them,
// and on disk as a snapshot and a log. The log is also the change feed.
package profile

import (
	"cmp"
	"fmt"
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
	// Begun, if set, is told once the folder has files. From then on it is Expected, and its loss is refused.
	Begun    func() error
	Expected bool
	// Large, if set, is told once there are so many people that they take most of the heap.
	Large func()
}

// Profiles is everybody's profile. It is safe for concurrent use.
type Profiles struct {
	options Options
	log     *log

	mu     sync.RWMutex
	state  *state
	writer writer
	// changes counts the frames since the start.
	changes uint64

	// indexing admits one build of an index at a time.
	indexing sync.Mutex

	tidying sync.Mutex
	// replayFrom is the first segment that the snapshot does not hold.
	replayFrom    int
	snapshotBytes int64
}

// Open reads the profiles into memory.
func Open(options Options) (*Profiles, error) {
	options.Clock, options.Zone = cmp.Or[clock.Clock](options.Clock, clock.System{}), cmp.Or(options.Zone, time.UTC)
	if options.Begun == nil {
		options.Begun = func() error { return nil }
	}
	p := &Profiles{options: options, state: newState(), log: &log{dir: options.Dir, grown: make(chan struct{})}}
	p.writer = writer{state: p.state, options: &p.options, touched: map[tagID]bool{}}
	if err := p.open(); err != nil {
		_ = p.log.close() // Nothing was written.
		return nil, fmt.Errorf("the profiles cannot be read: %w; put the files back or restore a backup. To go on without any profile, leave an empty folder at %s", err, options.Dir)
	}
	p.noteSize()
	return p, nil
}

const largePeople = 500_000

func (p *Profiles) noteSize() {
	if p.state.next >= largePeople && p.options.Large != nil {
		p.options.Large()
		p.options.Large = nil
	}
}

// Health gives the fault of the log's last write, if it failed.
func (p *Profiles) Health() error {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return p.log.fault
}

// Close ends all changes.
func (p *Profiles) Close() error { return p.log.close() }

// change makes one frame of the log, which is on disk after the next sync. If do fails, it must have changed nothing.
func (p *Profiles) change(origin string, do func(*writer) error) error {
	if err := p.log.ready(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.noteSize()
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
		p.changes++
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
