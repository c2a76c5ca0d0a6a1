package store

import (
	"bytes"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// Parcel is events that came in one request: lines that each end in a line feed.
type Parcel struct {
	// Number grows from parcel to parcel.
	Number uint64
	At     time.Time
	Lines  []byte
}

// InputUsage is what an input has on disk.
type InputUsage struct{ Inbox, Letters Usage }

// InputUsage reads what an input has on disk.
func (s *Store) InputUsage(input model.InputName) (InputUsage, error) {
	return readEvents(s, func(t eventTxn) (InputUsage, error) {
		return InputUsage{t.usage(usageKey(useInbox, nameKey(input))), t.usage(usageKey(useInputLetters, nameKey(input)))}, nil
	})
}

// Ingest keeps the lines of a request, each part as a Parcel, and its dead letters, in one commit.
func (s *Store) Ingest(input model.InputName, parts [][]byte, dead []Letter) error {
	return s.inEvents((*bolt.DB).Batch, func(t eventTxn) error {
		for _, lines := range parts {
			t.keep(bucketInbox, slices.Concat(nameKey(input), numberKey(t.nextNumber(bucketInbox))), slices.Concat(timeKey(t.now), lines))
		}
		t.addLetters(dead)
		return nil
	})
}

// Inbox reads an input's oldest parcels, until they have maxBytes.
func (s *Store) Inbox(input model.InputName, maxBytes int) ([]Parcel, error) {
	return readEvents(s, func(t eventTxn) (parcels []Parcel, _ error) {
		for key, value := range t.ascending(bucketInbox, nameKey(input)) {
			parcels = append(parcels, Parcel{lastNumber(key), lastTime(value[:8]), bytes.Clone(value[8:])})
			if maxBytes -= len(value); maxBytes <= 0 {
				break
			}
		}
		return parcels, nil
	})
}

// ClearInbox removes an input's parcels up to a number.
func (s *Store) ClearInbox(input model.InputName, last uint64) error {
	return s.dropAll(bucketInbox, nameKey(input), func(key, _ []byte) bool { return lastNumber(key) <= last })
}
