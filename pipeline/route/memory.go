package route

import (
	"slices"
	"sync"
	"time"

	"crowdpick/store"
)

const (
	idBytes = len(EventID{})
	// chunkBytes of ids from one second are forgotten together.
	chunkBytes = 256 * idBytes
)

// memory holds the latest event ids. On disk they are a log, so that none costs a random write.
type memory struct {
	mu sync.Mutex
	// has gives the number of an id's chunk. That of chunks[0] is first.
	has    map[EventID]uint32
	chunks []chunk
	first  uint32
	// unsaved came from plain forwarding, which waits for no write of ours.
	unsaved []byte
}

type chunk struct {
	at  time.Time
	ids []byte
}

func (m *memory) add(at time.Time, ids []byte, most int) {
	if m.has == nil {
		m.has = map[EventID]uint32{}
	}
	for id := range slices.Chunk(ids, idBytes) {
		if last := len(m.chunks) - 1; last < 0 || len(m.chunks[last].ids) >= min(chunkBytes, most*idBytes/10) || at.Sub(m.chunks[last].at) >= time.Second {
			m.chunks = append(m.chunks, chunk{at: at})
		}
		last := len(m.chunks) - 1
		m.chunks[last].ids, m.has[EventID(id)] = append(m.chunks[last].ids, id...), m.first+uint32(last)
		for len(m.has) > most {
			m.forgetOldest()
		}
	}
}

func (m *memory) forgetOldest() {
	for id := range slices.Chunk(m.chunks[0].ids, idBytes) {
		if m.has[EventID(id)] == m.first {
			delete(m.has, EventID(id))
		}
	}
	m.chunks[0] = chunk{}
	m.chunks, m.first = m.chunks[1:], m.first+1
}

// withMemory lends the ids that have not run out.
func (r *Routes) withMemory(use func(*memory)) {
	m, since := &r.memory, r.Clock.Now().Add(-r.Config.Get().Routes.Remember.Duration)
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.chunks) > 0 && m.chunks[0].at.Before(since) {
		m.forgetOldest()
	}
	use(m)
}

func (r *Routes) recall() error {
	most := r.Config.Get().Routes.RememberMax
	return r.Store.EachEventIDs(func(at time.Time, ids []byte) { r.memory.add(at, ids, most) })
}

func (r *Routes) remember(ids []byte, saved bool) {
	if len(ids) == 0 {
		return
	}
	r.withMemory(func(m *memory) {
		if m.add(r.Clock.Now(), ids, r.Config.Get().Routes.RememberMax); !saved {
			m.unsaved = append(m.unsaved, ids...)
		}
	})
}

// saveIDs brings the log on disk in line with the memory.
func (r *Routes) saveIDs() error {
	var unsaved []byte
	oldest := r.Clock.Now().Add(-r.Config.Get().Routes.Remember.Duration)
	r.withMemory(func(m *memory) {
		if unsaved, m.unsaved = m.unsaved, nil; len(m.chunks) > 0 {
			oldest = m.chunks[0].at.Add(-time.Minute) // A step is stored a moment before it is remembered.
		}
	})
	if len(unsaved) > 0 {
		if err := r.Store.TakeStep(store.RouteStep{IDs: unsaved}); err != nil {
			return err
		}
	}
	return r.Store.ForgetEventIDs(oldest)
}
