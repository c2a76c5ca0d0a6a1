package push

import (
	"math"
	"sync"

	"crowdpick/internal/model"
	"crowdpick/store"
)

// noRank is that of a push which cannot send now.
const noRank = math.MaxInt

// crew is the work on pushes that is under way.
type crew struct {
	mu      sync.Mutex
	running map[model.PushID]store.PushWork
	// ranks has the best rank that each could send now, once it knows.
	ranks map[model.PushID]int
	// changed is closed by the next change of either.
	changed chan struct{}
}

func (c *crew) announce() {
	close(c.changed)
	c.changed = make(chan struct{})
}

// begin enters some work, if it may begin.
func (c *crew) begin(work store.PushWork) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !mayBegin(work, c.running) {
		return false
	}
	c.running[work.PushID] = work
	c.announce()
	return true
}

// mayBegin also makes a push for only new people wait for its rule's others, so that it sees whom they reached.
func mayBegin(work store.PushWork, running map[model.PushID]store.PushWork) bool {
	if _, busy := running[work.PushID]; busy || !work.Sends {
		return !busy
	}
	senders := 0
	for _, other := range running {
		if !other.Sends || other.Channel != work.Channel {
			continue
		}
		if senders++; other.RuleID == work.RuleID && (other.OnlyNew || work.OnlyNew) {
			return false
		}
	}
	return senders < sendersPerChannel
}

func (c *crew) end(id model.PushID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, id)
	delete(c.ranks, id)
	c.announce()
}

func (c *crew) setRank(id model.PushID, rank int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if was, known := c.ranks[id]; !known || was != rank {
		c.ranks[id] = rank
		c.announce()
	}
}

// rival is another push that is due, and ranks by the same policy.
type rival struct {
	store.PushWork
	// rank is the best that it can have.
	rank int
}

// ahead finds a rival that can send a better rank now. One that cannot begin is passed over, as it may wait for the asker's sender.
func (c *crew) ahead(rank int, rivals []rival) (_ model.PushID, changed <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, other := range rivals {
		if own, known := c.ranks[other.PushID]; known {
			other.rank = own
		}
		if _, runs := c.running[other.PushID]; other.rank < rank && (runs || mayBegin(other.PushWork, c.running)) {
			return other.PushID, c.changed
		}
	}
	return 0, nil
}

// findRivals reads them again if anything has been committed.
func (r *run) findRivals() error {
	if r.rivalsOf == r.changed {
		return nil
	}
	r.rivals, r.rivalsOf = nil, r.changed
	due, _, err := r.Store.DuePushes()
	for _, work := range due {
		if !work.Sends || work.PushID == r.push.PushID {
			continue
		}
		other, err := r.Store.Push(work.PushID)
		if err != nil {
			return err
		}
		if rank, rivals := r.gate.RankOf(r.requestOf(other)); rivals {
			r.rivals = append(r.rivals, rival{work, rank})
		}
	}
	return err
}
