package store

import (
	"bytes"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// KeptEvent is an event that a route has taken from its input and not yet given to its output.
type KeptEvent struct {
	// Serial orders a route's events. It is 0 until the event is stored.
	Serial uint64    `json:"-"`
	ID     []byte    `json:"id,omitempty"`
	Key    []byte    `json:"key,omitempty"`
	At     time.Time `json:"at"`
	// Failures counts the attempts that failed.
	Failures int `json:"failures,omitempty"`
	// Unjudged is true if the route's condition is yet to hold for it.
	Unjudged bool `json:"unjudged,omitempty"`
	// Due, when it is stored, keeps it from its route until then.
	Due time.Time `json:"-"`
	Raw []byte    `json:"-"`
}

// Mark is how far a route has come in one partition of its input.
type Mark struct {
	Offset int64 `json:"offset"`
	// At is the latest time of any event up to Offset. A later one is from a topic that was made anew.
	At time.Time `json:"at"`
	// Bodies holds the hashes of the latest events of a queue, which has no offsets.
	Bodies []uint64 `json:"bodies,omitempty"`
}

// RouteStep is all that a route has done with some events.
type RouteStep struct {
	// Route is 0 for the events of an input that no route could read.
	Route model.RouteID
	Input model.InputName
	Marks map[int32]Mark
	// IDs holds event ids to remember, 16 bytes each.
	IDs []byte
	// Done lists the serials of events that wait no longer. Landed is true if the step ends what Fly began.
	Done   []uint64
	Landed bool
	// Wait has new events, and stored ones that wait on.
	Wait []KeptEvent
	Dead []Letter
}

func (e KeptEvent) record() []byte { return slices.Concat(encode(e), lineFeed, e.Raw) }

func decodeKept(key, value []byte) (KeptEvent, error) {
	head, raw, _ := bytes.Cut(value, lineFeed)
	event, err := found(decode[KeptEvent](head))
	event.Serial, event.Raw = lastNumber(key), bytes.Clone(raw)
	return event, err
}

func readyKey(route model.RouteID, serial uint64) []byte {
	return slices.Concat(numberKey(route), numberKey(serial))
}

func marksKey(route model.RouteID, input model.InputName) []byte {
	return slices.Concat(numberKey(route), nameKey(input))
}

// TakeStep commits a step.
func (s *Store) TakeStep(step RouteStep) error {
	return s.inEvents((*bolt.DB).Batch, func(t eventTxn) error {
		for partition, mark := range step.Marks {
			t.put(bucketMarks, append(marksKey(step.Route, step.Input), numberKey(int64(partition))...), encode(mark))
		}
		if len(step.IDs) > 0 {
			t.put(bucketIDs, slices.Concat(timeKey(t.now), numberKey(t.nextNumber(bucketIDs))), step.IDs)
		}
		if step.Landed {
			t.remove(bucketFlying, numberKey(step.Route))
		}
		for _, serial := range step.Done {
			t.drop(bucketReady, readyKey(step.Route, serial))
		}
		for _, event := range step.Wait {
			if event.Serial == 0 || t.drop(bucketReady, readyKey(step.Route, event.Serial)) {
				t.addWaiting(step.Route, event)
			}
		}
		t.addLetters(step.Dead)
		return nil
	})
}

func (t eventTxn) addWaiting(route model.RouteID, event KeptEvent) {
	if event.Serial == 0 {
		event.Serial = t.nextNumber(bucketReady)
	}
	if event.Due.IsZero() {
		t.keep(bucketReady, readyKey(route, event.Serial), event.record())
		return
	}
	// Rounded up, since an event that is offered too soon comes straight back.
	due := event.Due.Add(time.Millisecond - 1)
	t.keep(bucketLater, slices.Concat(numberKey(route), timeKey(due), numberKey(event.Serial)), event.record())
}

// Marks reads how far a route has come in an input, by partition.
func (s *Store) Marks(route model.RouteID, input model.InputName) (map[int32]Mark, error) {
	return readEvents(s, func(t eventTxn) (_ map[int32]Mark, err error) {
		marks := map[int32]Mark{}
		for key, value := range t.ascending(bucketMarks, marksKey(route, input)) {
			if marks[int32(lastNumber(key))], err = found(decode[Mark](value)); err != nil {
				break
			}
		}
		return marks, err
	})
}

// Backlog is what a route has on disk.
type Backlog struct {
	Waiting, Letters Usage
	// Ready is true if events are next in line. NextDue is when the first of the others falls due, if there are any.
	Ready   bool
	NextDue time.Time
}

func dueOf(key []byte) time.Time { return lastTime(key[:16]) }

// Backlog reads what a route has on disk.
func (s *Store) Backlog(route model.RouteID) (Backlog, error) {
	return readEvents(s, func(t eventTxn) (Backlog, error) {
		owner := numberKey(route)
		ready, _ := t.first(bucketReady, owner)
		backlog := Backlog{Waiting: t.usage(usageKey(useWaiting, owner)), Letters: t.usage(usageKey(useRouteLetters, owner)), Ready: ready != nil}
		if later, _ := t.first(bucketLater, owner); later != nil {
			backlog.NextDue = dueOf(later)
		}
		return backlog, nil
	})
}

// WakeEvents puts back in line, each at its old place, a route's events that are due, or all of them.
func (s *Store) WakeEvents(route model.RouteID, all bool) error {
	return s.inSteps(func(t eventTxn) [][]byte {
		return leading(t.ascending(bucketLater, numberKey(route)), func(key, _ []byte) bool { return all || !dueOf(key).After(t.now) })
	}, func(t eventTxn, key []byte) {
		if value := bytes.Clone(t.get(bucketLater, key)); t.drop(bucketLater, key) {
			t.keep(bucketReady, readyKey(route, lastNumber(key)), value)
		}
	})
}

// ReadyEvents reads the events that are next for a route, up to a count or until they have maxBytes.
func (s *Store) ReadyEvents(route model.RouteID, count, maxBytes int) ([]KeptEvent, error) {
	return readEvents(s, func(t eventTxn) (events []KeptEvent, _ error) {
		for key, value := range t.ascending(bucketReady, numberKey(route)) {
			event, err := decodeKept(key, value)
			if events, maxBytes = append(events, event), maxBytes-len(value); err != nil || len(events) == count || maxBytes <= 0 {
				return events, err
			}
		}
		return events, nil
	})
}

// Fly notes that a route's ready events up to a serial are about to reach a receiver that cannot tell a repeat.
func (s *Store) Fly(route model.RouteID, last uint64) error {
	return s.inEvents((*bolt.DB).Batch, func(t eventTxn) error {
		t.put(bucketFlying, numberKey(route), numberKey(last))
		return nil
	})
}

// Flying reads the events of a Fly that no step has ended.
func (s *Store) Flying(route model.RouteID) ([]KeptEvent, error) {
	return readEvents(s, func(t eventTxn) (events []KeptEvent, _ error) {
		last := t.get(bucketFlying, numberKey(route))
		for key, value := range t.ascending(bucketReady, numberKey(route)) {
			if last == nil || lastNumber(key) > lastNumber(last) {
				break
			}
			event, err := decodeKept(key, value)
			if events = append(events, event); err != nil {
				return nil, err
			}
		}
		return events, nil
	})
}

// ForgetEvents removes all that a route has on disk but its dead letters.
func (s *Store) ForgetEvents(route model.RouteID) (err error) {
	for _, in := range []bucket{bucketReady, bucketLater, bucketFlying, bucketMarks} {
		err = errors.Join(err, s.dropAll(in, numberKey(route), nil))
	}
	return err
}

// EachEventIDs hands use the remembered ids, oldest first. They are valid only during the call.
func (s *Store) EachEventIDs(use func(at time.Time, ids []byte)) error {
	return s.inEvents((*bolt.DB).View, func(t eventTxn) error {
		for key, ids := range t.ascending(bucketIDs, nil) {
			use(lastTime(key[:8]), ids)
		}
		return nil
	})
}

// ForgetEventIDs removes the ids that were stored before a time.
func (s *Store) ForgetEventIDs(before time.Time) error {
	return s.dropAll(bucketIDs, nil, func(key, _ []byte) bool { return int64(lastNumber(key[:8])) < before.UnixMilli() })
}
