package pick

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
)

// scale is what the reading of a pick is measured against: the key range if known, else a row count.
type scale struct {
	lowestKey, highestKey float64
	expectedRows          int64
}

func (s scale) fraction(read int64, key []byte) float64 {
	const almost = 0.99
	if reached, err := strconv.ParseFloat(string(key), 64); err == nil && s.highestKey > s.lowestKey {
		return min(max((reached-s.lowestKey)/(s.highestKey-s.lowestKey), 0), almost)
	}
	if s.expectedRows > 0 {
		return min(float64(read)/float64(s.expectedRows), almost)
	}
	return 0
}

// meter keeps the live progress of one attempt.
type meter struct {
	clock clock.Clock
	scale scale
	whole atomic.Pointer[model.PackageFile]

	mu         sync.Mutex
	progress   model.Progress
	stageStart time.Time
}

// Watch implements selection.Sink.
func (m *meter) Watch(counts model.Counts, key []byte) {
	m.set(model.StageReading, counts, m.scale.fraction(counts.Read, key), float64(counts.Read))
}

func (m *meter) set(stage model.Stage, counts model.Counts, fraction, rowsDone float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.clock.Now()
	if stage != m.progress.Stage {
		m.stageStart, m.progress.EstimatedEnd = now, time.Time{}
	}
	m.progress.Stage, m.progress.Counts, m.progress.Fraction = stage, counts, fraction
	if spent := now.Sub(m.stageStart); spent > 0 {
		m.progress.RowsPerSecond = rowsDone / spent.Seconds()
		if fraction >= 0.001 {
			m.progress.EstimatedEnd = m.stageStart.Add(time.Duration(float64(spent) / fraction)).Truncate(time.Millisecond)
		}
	}
}

// uploading marks the end of the reading. From then on, progress is the share of the file that is sent.
func (m *meter) uploading(file model.PackageFile) {
	m.set(model.StageUploading, file.Counts, 0, 0)
	m.whole.Store(&file)
}

func (m *meter) sent(bytes int64) {
	if file := m.whole.Load(); file != nil {
		fraction := float64(bytes) / float64(max(file.Bytes, 1))
		m.set(model.StageUploading, file.Counts, fraction, fraction*float64(file.PeopleNumber))
	}
}

func (m *meter) read() model.Progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.progress
}

// meters holds the meter of every running attempt.
type meters struct {
	mu      sync.Mutex
	running map[*meter]bool
}

func (ms *meters) start(pkg model.Package, clock clock.Clock) *meter {
	m := &meter{clock: clock, progress: model.Progress{PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, Stage: model.StageQuerying, Counts: pkg.Counts}}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.running == nil {
		ms.running = map[*meter]bool{}
	}
	ms.running[m] = true
	return m
}

func (ms *meters) stop(m *meter) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	delete(ms.running, m)
}

// Progress lists the live state of every running attempt.
func (p *Picker) Progress() []model.Progress {
	p.meters.mu.Lock()
	defer p.meters.mu.Unlock()
	var all []model.Progress
	for m := range p.meters.running {
		all = append(all, m.read())
	}
	slices.SortFunc(all, func(a, b model.Progress) int { return cmp.Compare(a.PackageCode, b.PackageCode) })
	return all
}

// ProgressOf gives the live state of one attempt, or nil if it does not run here.
func (p *Picker) ProgressOf(code model.PackageCode, attempt int) *model.Progress {
	for _, progress := range p.Progress() {
		if progress.PackageCode == code && progress.Attempt == attempt {
			return &progress
		}
	}
	return nil
}
