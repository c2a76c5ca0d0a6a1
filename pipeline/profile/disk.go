package profile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"crowdpick/internal/disk"
	"crowdpick/pipeline/files"
)

// A snapshot is taken once the log since the last has leastLogBytes and half that one's size, or is a day old.
const leastLogBytes = 64 << 20

// folder is what was found on disk.
type folder struct {
	segments []*segment
	// replayFrom is the first segment that the snapshot does not hold.
	replayFrom    int
	snapshotBytes int64
}

func listSegments(dir string) (segments []*segment, _ error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		s := &segment{}
		if _, err := fmt.Sscanf(entry.Name(), segmentPattern, &s.number, &s.after, &s.begun); err != nil || filepath.Base(s.path(dir)) != entry.Name() {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		if last := len(segments) - 1; last >= 0 && segments[last].number != s.number-1 {
			return nil, fmt.Errorf("the log before %s is missing", s.path(dir))
		}
		s.size, segments = info.Size(), append(segments, s)
	}
	return segments, err
}

// load fills an empty state from a folder or, if the state is nil, verifies all its files. It changes none.
func load(dir string, expected bool, s *state) (found folder, err error) {
	if _, err := os.Stat(dir); expected && err != nil {
		return found, fmt.Errorf("the folder %s is missing", dir)
	}
	if found.segments, err = listSegments(dir); err != nil {
		return found, err
	}
	head, size, err := readSnapshot(dir, s)
	found.replayFrom, found.snapshotBytes = head.Segment, size
	switch all := found.segments; {
	case errors.Is(err, fs.ErrNotExist) && (len(all) == 0 || all[0].number == 1):
		// The whole history is there.
		found.replayFrom = 1
	case err != nil:
		return found, err
	case len(all) == 0 || all[0].number > head.Segment || all[len(all)-1].number < head.Segment:
		return found, fmt.Errorf("the log %08d-….log, which follows the snapshot in %s, is missing", head.Segment, dir)
	}
	for i, one := range found.segments {
		use := func([]byte) error { return nil }
		switch {
		case s != nil && one.number < found.replayFrom:
			continue
		case s != nil && s.seq != one.after:
			return found, fmt.Errorf("entries before %s are missing", one.path(dir))
		case s != nil:
			use = func(payload []byte) error { return s.replay(openFrame(payload)) }
		}
		// What is cut short at the very end was never acknowledged.
		if one.size, err = eachFrame(one.path(dir), use); err != nil && (!errors.Is(err, errTorn) || i < len(found.segments)-1) {
			return found, err
		}
	}
	return found, nil
}

// Verify reads every file of a profiles' folder, and says what is missing or damaged. Expected is as in Options.
func Verify(dir string, expected bool) error {
	_, err := load(dir, expected, nil)
	return err
}

func (p *Profiles) open() error {
	dir, l := p.options.Dir, p.log
	found, err := load(dir, p.options.Expected, p.state)
	if err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(dir, snapshotName+disk.PartSuffix)) // A snapshot that was killed leaves it.
	p.replayFrom, p.snapshotBytes = found.replayFrom, found.snapshotBytes
	l.segments, l.seq, l.added = found.segments, p.state.seq, p.state.seq
	last := l.last()
	if last == nil && p.options.Expected {
		return p.begin()
	} else if last == nil {
		l.begin = p.begin
		return nil
	}
	if l.file, err = os.OpenFile(last.path(dir), os.O_WRONLY, 0); err != nil {
		return err
	}
	// After a kill, what was read may not have reached the disk yet.
	return errors.Join(l.file.Truncate(last.size), l.file.Sync(), p.options.Begun())
}

// begin makes the first segment, and an empty snapshot that shows if it is lost.
func (p *Profiles) begin() error {
	dir := p.options.Dir
	if err := errors.Join(os.MkdirAll(dir, 0o700), disk.Sync(filepath.Dir(dir))); err != nil {
		return err
	}
	if p.log.last() == nil {
		if _, err := p.log.startSegment(p.options.Clock.Now()); err != nil {
			return err
		}
	}
	if _, err := writeSnapshot(context.Background(), dir, newState(), 1); err != nil {
		return err
	}
	return p.options.Begun()
}

// Tidy takes a snapshot if one is due, and removes the part of the feed that is older than keep.
func (p *Profiles) Tidy(ctx context.Context, keep time.Duration) error {
	p.tidying.Lock()
	defer p.tidying.Unlock()
	now := p.options.Clock.Now()
	if bytes, begun := p.log.since(p.replayFrom); bytes > max(leastLogBytes, p.snapshotBytes/2) || bytes > 0 && now.Sub(begun) >= day {
		if err := p.snapshot(ctx); err != nil {
			return files.LocalFailure("profiles", err)
		}
	}
	// A failed write is tried again here, so that Health mends though no change arrives.
	return errors.Join(p.log.trim(p.replayFrom, now.Add(-keep)), p.log.ready())
}

// snapshot holds changes up only while the log turns to a new segment.
func (p *Profiles) snapshot(ctx context.Context) error {
	frozen, next, err := p.turn()
	if err != nil {
		return err
	}
	size, err := writeSnapshot(ctx, p.options.Dir, frozen, next.number)
	if err == nil {
		p.replayFrom, p.snapshotBytes = next.number, size
	}
	return err
}

func (p *Profiles) turn() (frozen *state, next *segment, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.log.sync(); err != nil {
		return nil, nil, err
	}
	p.log.writing.Lock()
	defer p.log.writing.Unlock()
	// An earlier snapshot may have failed after its turn.
	if next = p.log.last(); next.size > 0 {
		next, err = p.log.startSegment(p.options.Clock.Now())
	}
	return p.state.freeze(), next, err
}
