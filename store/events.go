package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// eventsFile holds what routes keep of single events. A record there is JSON, a line feed and the event as it came.
const eventsFile = "events.db"

const (
	bucketInbox   bucket = "inbox"   // input, number → when it came, and lines
	bucketReady   bucket = "ready"   // route id, serial → KeptEvent that is next for its route
	bucketLater   bucket = "later"   // route id, due, serial → KeptEvent
	bucketFlying  bucket = "flying"  // route id → the last serial that a receiver which cannot tell a repeat may have
	bucketLetters bucket = "letters" // id → Letter
	bucketMarks   bucket = "marks"   // route id, input, partition → Mark
	bucketIDs     bucket = "ids"     // when, serial → ids of events, 16 bytes each
	bucketUsage   bucket = "usage"   // see usageKeys → events, bytes
	bucketOwner   bucket = "owner"   // "id" → a random name of this data folder

	// moveAtOnce bounds the records that one commit moves.
	moveAtOnce = 2000
	// eventsBatchDelay is how long a step waits for others to share its commit.
	eventsBatchDelay = time.Millisecond
)

var (
	countedBuckets = []bucket{bucketInbox, bucketReady, bucketLater, bucketLetters}
	ownerKey       = []byte("id")
	lineFeed       = []byte{'\n'}
)

// Usage is how much of something is on disk.
type Usage struct{ Events, Bytes int64 }

// eventTxn is a step on eventsFile, which keeps the usage in line with the records.
type eventTxn struct {
	*txn
	changes map[string]Usage
}

func (s *Store) prepareEvents() error {
	s.databases[eventsFile].MaxBatchDelay = eventsBatchDelay
	return s.inEvents((*bolt.DB).Update, func(t eventTxn) error {
		if err := createBuckets(t.tx, append([]bucket{bucketFlying, bucketMarks, bucketIDs, bucketUsage, bucketOwner}, countedBuckets...)...); err != nil {
			return err
		}
		if t.get(bucketOwner, ownerKey) == nil {
			t.put(bucketOwner, ownerKey, []byte(rand.Text()))
		}
		return nil
	})
}

func (s *Store) inEvents(run runner, step func(eventTxn) error) error {
	return s.in(eventsFile, run, func(plain *txn) error {
		t := eventTxn{plain, map[string]Usage{}}
		err := step(t)
		for key, change := range t.changes {
			if was := t.usage([]byte(key)); was.Events+change.Events == 0 {
				t.remove(bucketUsage, []byte(key))
			} else {
				t.put(bucketUsage, []byte(key), slices.Concat(numberKey(was.Events+change.Events), numberKey(was.Bytes+change.Bytes)))
			}
		}
		return err
	})
}

func readEvents[T any](s *Store, read func(eventTxn) (T, error)) (T, error) {
	return viewIn(s, eventsFile, func(t *txn) (T, error) { return read(eventTxn{txn: t}) })
}

// FolderID gives a name that no other data folder has, unless it is a copy.
func (s *Store) FolderID() (string, error) {
	return readEvents(s, func(t eventTxn) (string, error) { return string(t.get(bucketOwner, ownerKey)), nil })
}

func (t eventTxn) usage(key []byte) Usage {
	if value := t.get(bucketUsage, key); value != nil {
		return Usage{int64(lastNumber(value[:8])), int64(lastNumber(value))}
	}
	return Usage{}
}

func usageKey(of string, owner []byte) []byte { return append(nameKey(of), owner...) }

const useInbox, useWaiting, useRouteLetters, useInputLetters = "inbox", "waiting", "routeLetters", "inputLetters"

// usageKeys lists what a record counts towards, and how many events it is.
func (t eventTxn) usageKeys(in bucket, key, value []byte) (keys [][]byte, events int64) {
	switch in {
	case bucketInbox:
		return [][]byte{usageKey(useInbox, key[:len(key)-8])}, int64(bytes.Count(value[8:], lineFeed))
	case bucketLetters:
		letter, err := decodeLetter(key, value)
		t.fault = errors.Join(t.fault, err)
		return [][]byte{usageKey(useRouteLetters, numberKey(letter.RouteID)), usageKey(useInputLetters, nameKey(letter.Input))}, 1
	default:
		return [][]byte{usageKey(useWaiting, key[:8])}, 1
	}
}

func (t eventTxn) tally(in bucket, key, value []byte, sign int64) {
	keys, events := t.usageKeys(in, key, value)
	for _, key := range keys {
		was := t.changes[string(key)]
		t.changes[string(key)] = Usage{was.Events + sign*events, was.Bytes + sign*int64(len(value))}
	}
}

// keep adds a record under a new key.
func (t eventTxn) keep(in bucket, key, value []byte) {
	t.put(in, key, value)
	t.tally(in, key, value, 1)
}

// drop removes a record, and reports whether it was there.
func (t eventTxn) drop(in bucket, key []byte) bool {
	value := t.get(in, key)
	if value != nil {
		t.tally(in, key, value, -1)
		t.remove(in, key)
	}
	return value != nil
}

// leading copies the first keys for which within holds, as many as one commit may move.
func leading(entries iter.Seq2[[]byte, []byte], within func(key, value []byte) bool) (keys [][]byte) {
	size := 0
	for key, value := range entries {
		if len(keys) == moveAtOnce || size > model.MaxIngestBytes || within != nil && !within(key, value) {
			break
		}
		keys, size = append(keys, bytes.Clone(key)), size+len(value)
	}
	return keys
}

// inSteps hands the keys that find gives to move, a commit at a time, until it gives none.
func (s *Store) inSteps(find func(eventTxn) [][]byte, move func(t eventTxn, key []byte)) error {
	for {
		keys, err := readEvents(s, func(t eventTxn) ([][]byte, error) { return find(t), nil })
		if err != nil || len(keys) == 0 {
			return err
		}
		err = s.inEvents((*bolt.DB).Update, func(t eventTxn) error {
			for _, key := range keys {
				move(t, key)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func (s *Store) dropAll(in bucket, prefix []byte, within func(key, value []byte) bool) error {
	return s.inSteps(func(t eventTxn) [][]byte { return leading(t.ascending(in, prefix), within) }, func(t eventTxn, key []byte) {
		if slices.Contains(countedBuckets, in) {
			t.drop(in, key)
		} else {
			t.remove(in, key)
		}
	})
}

// checkUsage verifies that the usage is what the records add up to.
func (t eventTxn) checkUsage() error {
	counted, stored := eventTxn{t.txn, map[string]Usage{}}, map[string]Usage{}
	for _, in := range countedBuckets {
		for key, value := range t.ascending(in, nil) {
			counted.tally(in, key, value, 1)
		}
	}
	for key := range t.ascending(bucketUsage, nil) {
		stored[string(key)] = t.usage(key)
	}
	if !maps.Equal(counted.changes, stored) {
		return fmt.Errorf("%s counts %#v, and holds %#v", eventsFile, stored, counted.changes)
	}
	return nil
}
