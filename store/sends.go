package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// sendsFile has what routes have sent to whom, and what their limits have counted.
const sendsFile = "deliveries.db"

// The layout of sendsFile.
const (
	bucketSends        bucket = "sends"    // number → Send
	bucketSendIDs      bucket = "ids"      // deliveryId → number
	bucketDoubts       bucket = "doubts"   // batch id → Doubt
	bucketOnce         bucket = "once"     // route, digest of a person → when they were sent to, when that may be forgotten, number
	bucketTallies      bucket = "tallies"  // route → RouteTally
	bucketSendPolicies bucket = "policies" // "=" and each policy that a Send has had
)

var errSendDamaged = errors.New("a record of " + sendsFile + " is damaged; restore a backup")

// Send is one event at one route's output.
type Send struct {
	Number uint64 `json:"-"`
	model.RouteDelivery
	Policy model.PolicyName  `json:"policy,omitempty"`
	Type   model.MessageType `json:"type,omitempty"`
	// Came is when it was first judged, and Left when it last went into a new batch.
	Came time.Time `json:"came"`
	Left time.Time `json:"left,omitzero"`
	// Batch is set until the answer to that batch is known. Reported is true once a late result has come.
	Batch    model.BatchID `json:"batch,omitempty"`
	Reported bool          `json:"reported,omitempty"`
	// Once stands for the person in the route's limit, which looks back for OncePer.
	Once    []byte        `json:"once,omitempty"`
	OncePer time.Duration `json:"oncePer,omitempty"`
	// OrderKey and Added, the values that a policy chose, let a batch be repeated as it was.
	OrderKey string   `json:"orderKey,omitempty"`
	Added    []string `json:"added,omitempty"`

	// Marks are digests by which it is found without being decoded.
	Marks []uint64 `json:"-"`
	Event []byte   `json:"-"`
}

// Reached is true if the person has been, or may have been, reached.
func (s *Send) Reached() bool {
	return s != nil && (s.Outcome == model.OutcomeDelivered || s.Outcome == model.OutcomePending || s.Outcome == model.OutcomeUnknown)
}

// encode writes the time of the last change, the count of marks, the marks, the JSON, a line feed and the event.
func (s *Send) encode() []byte {
	data := append(timeKey(s.At), byte(len(s.Marks)))
	for _, mark := range s.Marks {
		data = binary.BigEndian.AppendUint64(data, mark)
	}
	text, _ := json.Marshal(s) // It holds only texts, numbers and times.
	return append(append(append(data, text...), '\n'), s.Event...)
}

// sendHead reads what comes before the JSON.
func sendHead(data []byte) (at time.Time, marks, rest []byte, _ error) {
	if len(data) < 9 || len(data) < 9+8*int(data[8]) {
		return at, nil, nil, errSendDamaged
	}
	end := 9 + 8*int(data[8])
	return lastTime(data[:8]), data[9:end], data[end:], nil
}

func decodeSend(number uint64, data []byte) (*Send, error) {
	_, marks, rest, err := sendHead(data)
	text, event, _ := bytes.Cut(rest, []byte{'\n'})
	send := &Send{Number: number, Event: bytes.Clone(event)}
	if err != nil || json.Unmarshal(text, send) != nil {
		return nil, errSendDamaged
	}
	for mark := range slices.Chunk(marks, 8) {
		send.Marks = append(send.Marks, lastNumber(mark))
	}
	return send, nil
}

// Doubt is a batch that has left and has no answer.
type Doubt struct {
	ID      model.BatchID      `json:"id"`
	Members []model.DeliveryID `json:"members"`
	// Added describes each member's Added.
	Added []model.Column `json:"added,omitempty"`
}

// RouteTally is how many a route has sent on a day, and when it last sent.
type RouteTally struct {
	Day  string    `json:"day"`
	Sent int64     `json:"sent"`
	Last time.Time `json:"last"`
}

// On gives the count of a time's day.
func (t RouteTally) On(now time.Time) int64 {
	if t.Day != now.Format(time.DateOnly) {
		return 0
	}
	return t.Sent
}

func (s *Store) prepareSends() error {
	return s.databases[sendsFile].Update(func(tx *bolt.Tx) error {
		return createBuckets(tx, bucketSends, bucketSendIDs, bucketDoubts, bucketOnce, bucketTallies, bucketSendPolicies)
	})
}

func (s *Store) updateSends(step func(*txn) error) error {
	return s.in(sendsFile, (*bolt.DB).Update, func(t *txn) error {
		t.bucket(bucketSends).FillPercent = 0.9 // They are appended.
		return step(t)
	})
}

func (t *txn) sendOf(id model.DeliveryID) (*Send, error) {
	number := t.get(bucketSendIDs, []byte(id))
	if number == nil {
		return nil, nil
	}
	return decodeSend(lastNumber(number), t.get(bucketSends, number))
}

func (t *txn) tallyOf(route model.RouteID) (RouteTally, error) {
	return stored(t, bucketTallies, numberKey(route), RouteTally{})
}

func onceKey(route model.RouteID, person []byte) []byte { return append(numberKey(route), person...) }

// LastSendNumber gives the highest number that a Send has had.
func (s *Store) LastSendNumber() (uint64, error) {
	return viewIn(s, sendsFile, func(t *txn) (uint64, error) { return t.bucket(bucketSends).Sequence(), nil })
}

// Sends gives what is known of each of some deliveries, or nil.
func (s *Store) Sends(ids []model.DeliveryID) ([]*Send, error) {
	sends := make([]*Send, len(ids))
	return sends, s.in(sendsFile, (*bolt.DB).View, func(t *txn) (err error) {
		for i := 0; i < len(ids) && err == nil; i++ {
			sends[i], err = t.sendOf(ids[i])
		}
		return err
	})
}

// SendLimits gives a route's tally, and when it last sent to each of some people, if it has.
func (s *Store) SendLimits(route model.RouteID, people [][]byte) (tally RouteTally, last map[string]time.Time, err error) {
	last = map[string]time.Time{}
	err = s.in(sendsFile, (*bolt.DB).View, func(t *txn) (err error) {
		for _, person := range people {
			if value := t.get(bucketOnce, onceKey(route, person)); len(value) > 8 {
				last[string(person)] = lastTime(value[:8])
			}
		}
		tally, err = t.tallyOf(route)
		return err
	})
	return tally, last, err
}

// SendDoubt gives a batch without an answer, or nil.
func (s *Store) SendDoubt(id model.BatchID) (*Doubt, error) {
	return viewIn(s, sendsFile, func(t *txn) (*Doubt, error) {
		if data := t.get(bucketDoubts, []byte(id)); data != nil {
			return decode[Doubt](data)
		}
		return nil, nil
	})
}

// KeepSends stores judged events with their places in the limits, and the batch in which some of them are to leave.
func (s *Store) KeepSends(sends []*Send, leaving *Doubt) error {
	return s.updateSends(func(t *txn) error {
		if leaving != nil {
			t.put(bucketDoubts, []byte(leaving.ID), encode(*leaving))
		}
		tallies, policies := tallies{}, map[model.PolicyName]bool{}
		for _, send := range sends {
			before, err := t.sendOf(send.DeliveryID)
			if err == nil {
				err = t.putSend(before, send, tallies)
			}
			if err != nil {
				return err
			}
			t.put(bucketSendIDs, []byte(send.DeliveryID), numberKey(send.Number))
			t.fault = errors.Join(t.fault, t.bucket(bucketSends).SetSequence(max(send.Number, t.bucket(bucketSends).Sequence())))
			policies[send.Policy] = true
		}
		for name := range policies {
			t.put(bucketSendPolicies, []byte("="+name), []byte{})
		}
		tallies.keep(t)
		return nil
	})
}

// AmendSends changes deliveries, and forgets a batch unless that is "". It gives them as they are then, and nil for an id that it does not know.
func (s *Store) AmendSends(ids []model.DeliveryID, answered model.BatchID, amend func(at int, send *Send)) ([]*Send, error) {
	sends := make([]*Send, len(ids))
	return sends, s.updateSends(func(t *txn) error {
		if answered != "" {
			t.remove(bucketDoubts, []byte(answered))
		}
		tallies := tallies{}
		for i, id := range ids {
			before, err := t.sendOf(id)
			if before != nil {
				sends[i] = new(*before)
				amend(i, sends[i])
				err = t.putSend(before, sends[i], tallies)
			}
			if err != nil {
				return err
			}
		}
		tallies.keep(t)
		return nil
	})
}

// tallies holds those that a step has changed.
type tallies map[model.RouteID]RouteTally

func (all tallies) keep(t *txn) {
	for route, tally := range all {
		t.put(bucketTallies, numberKey(route), encode(tally))
	}
}

// putSend has a send hold its places in the route's limits exactly while it is Reached.
func (t *txn) putSend(before, send *Send, all tallies) (err error) {
	send.At = t.now
	t.put(bucketSends, numberKey(send.Number), send.encode())
	if before.Reached() == send.Reached() && (!send.Reached() || before.Left.Equal(send.Left)) {
		return nil
	}
	tally, known := all[send.RouteID]
	if !known {
		tally, err = t.tallyOf(send.RouteID)
	}
	day := func(of *Send) string { return of.Left.In(t.now.Location()).Format(time.DateOnly) }
	if before.Reached() {
		if day(before) == tally.Day {
			tally.Sent--
		}
		if key := onceKey(before.RouteID, before.Once); bytes.HasSuffix(t.get(bucketOnce, key), numberKey(before.Number)) {
			t.remove(bucketOnce, key)
		}
	}
	if send.Reached() {
		if day(send) > tally.Day {
			tally.Day, tally.Sent = day(send), 0
		}
		if day(send) == tally.Day {
			tally.Sent, tally.Last = tally.Sent+1, send.Left
		}
		if key := onceKey(send.RouteID, send.Once); send.Once != nil && bytes.Compare(t.get(bucketOnce, key), timeKey(send.Left)) < 0 {
			t.put(bucketOnce, key, slices.Concat(timeKey(send.Left), timeKey(send.Left.Add(send.OncePer)), numberKey(send.Number)))
		}
	}
	all[send.RouteID] = tally
	return err
}

// checkSends holds the deliveries and their ids to each other.
func (t *txn) checkSends() error {
	for key, data := range t.ascending(bucketSends, nil) {
		if send, err := decodeSend(lastNumber(key), data); err != nil {
			return err
		} else if !bytes.Equal(t.get(bucketSendIDs, []byte(send.DeliveryID)), key) {
			return fmt.Errorf("%s: the delivery %s cannot be found by its id", sendsFile, send.DeliveryID)
		}
	}
	if sends, ids := t.bucket(bucketSends).Stats().KeyN, t.bucket(bucketSendIDs).Stats().KeyN; sends != ids {
		return fmt.Errorf("%s has %d deliveries and %d ids", sendsFile, sends, ids)
	}
	return nil
}
