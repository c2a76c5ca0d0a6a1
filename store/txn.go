package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// txn is one step of a transaction, with the one time and the one caller of all that it records.
// A failed put, delete or walk is kept in fault, and rolls the whole step back.
type txn struct {
	tx     *bolt.Tx
	now    time.Time
	by     string
	aging  time.Duration
	fault  error
	priors []priorState
}

func (t *txn) bucket(name bucket) *bolt.Bucket { return t.tx.Bucket([]byte(name)) }

func (t *txn) get(from bucket, key []byte) []byte { return t.bucket(from).Get(key) }

func (t *txn) put(into bucket, key, value []byte) {
	in := t.bucket(into)
	t.keepPrior(in, key)
	t.fault = errors.Join(t.fault, in.Put(key, value))
}

func (t *txn) remove(from bucket, key []byte) {
	in := t.bucket(from)
	t.keepPrior(in, key)
	t.fault = errors.Join(t.fault, in.Delete(key))
}

// removeAll deletes the given keys. It collects them first, since deleting under a cursor skips some.
func (t *txn) removeAll(from bucket, entries iter.Seq2[[]byte, []byte]) {
	var keys [][]byte
	for key := range entries {
		keys = append(keys, bytes.Clone(key))
	}
	for _, key := range keys {
		t.remove(from, key)
	}
}

func (t *txn) nextNumber(in bucket) uint64 {
	t.priors = append(t.priors, priorState{in: t.bucket(in), sequence: t.bucket(in).Sequence()})
	number, err := t.bucket(in).NextSequence()
	t.fault = errors.Join(t.fault, err)
	return number
}

func (t *txn) skipNumbers(in bucket, count uint64) {
	t.nextNumber(in)
	t.fault = errors.Join(t.fault, t.bucket(in).SetSequence(t.bucket(in).Sequence()+count-1))
}

// timeAt reads a stored time, or zero.
func (t *txn) timeAt(in bucket, key []byte) time.Time {
	if value := t.get(in, key); value != nil {
		return lastTime(value).In(t.now.Location())
	}
	return time.Time{}
}

func (t *txn) counter(key []byte) int64 {
	if value := t.get(bucketCounters, key); value != nil {
		return int64(lastNumber(value))
	}
	return 0
}

func (t *txn) count(key []byte, by int64) { t.put(bucketCounters, key, numberKey(t.counter(key)+by)) }

// replaceEntries writes only what differs.
func (t *txn) replaceEntries(old, current []entry) {
	for _, gone := range old {
		if !slices.Contains(current, gone) {
			t.remove(gone.bucket, []byte(gone.key))
		}
	}
	for _, added := range current {
		if !slices.Contains(old, added) {
			t.put(added.bucket, []byte(added.key), []byte(added.value))
		}
	}
}

// ascending yields the entries under prefix in order.
func (t *txn) ascending(in bucket, prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		cursor := t.bucket(in).Cursor()
		for key, value := cursor.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix) && yield(key, value); {
			key, value = cursor.Next()
		}
	}
}

// first gives the first entry under prefix, or a nil key.
func (t *txn) first(in bucket, prefix []byte) (key, value []byte) {
	for key, value := range t.ascending(in, prefix) {
		return key, value
	}
	return nil, nil
}

// descending yields the entries whose key is prefix and a number under before, highest first.
func (t *txn) descending(in bucket, prefix []byte, before uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(number uint64, value []byte) bool) {
		cursor := t.bucket(in).Cursor()
		step := cursor.Prev
		if key, _ := cursor.Seek(slices.Concat(prefix, numberKey(before))); key == nil {
			step = cursor.Last
		}
		for key, value := step(); key != nil && bytes.HasPrefix(key, prefix) && yield(lastNumber(key), value); {
			key, value = cursor.Prev()
		}
	}
}

// listPage reads one page, newest first. load turns an entry into an item, or nil to pass it over.
func listPage[T any](t *txn, in bucket, prefix []byte, page model.Page, load func(number uint64, value []byte) (*T, error)) (model.List[T], error) {
	list := model.List[T]{Items: []T{}}
	size, err := page.Size()
	if err != nil {
		return list, err
	}
	cursor, err := page.Number(math.MaxInt)
	if err != nil {
		return list, err
	}
	before := cmp.Or(uint64(cursor), math.MaxUint64)
	for number, value := range t.descending(in, prefix, before) {
		item, err := load(number, value)
		if err != nil {
			return list, err
		}
		if item == nil {
			continue
		}
		if len(list.Items) == size {
			list.Next = strconv.FormatUint(before, 10)
			break
		}
		list.Items, before = append(list.Items, *item), number
	}
	return list, nil
}

// record lists what is stored as JSON. None of these can fail to encode.
type record interface {
	model.Alert | model.AlertLine | alertGroup | model.UnknownReason | model.DecidedFailure | LoadRecord | model.LoadRun |
		model.Rule | model.Package | model.Change | model.AuditEntry | model.Throughput | Timer |
		model.Route | KeptEvent | Letter | Mark |
		PastFailure | model.Strategy | model.Policy |
		model.MessageRun | model.Hourly | Part |
		Audience |
		Doubt | RouteTally |
		unsubscribeRecord | model.UnsubscribeSource |
		model.RuleSpec | batchRecord | scheduleRecord | model.Push | model.SetAside
}

func encode[R record](value R) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func decode[R record](data []byte) (*R, error) {
	var value R
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, fmt.Errorf("a stored %T is damaged: %w", value, err)
	}
	return &value, nil
}

// decodeEntry is the load function of a list whose entries are the records themselves.
func decodeEntry[R record](_ uint64, data []byte) (*R, error) { return decode[R](data) }

// found turns a record that was looked up into a method's result.
func found[R record](value *R, err error) (R, error) {
	if err != nil {
		var none R
		return none, err
	}
	return *value, nil
}

// each yields the records under prefix in order. A damaged one ends the walk, and fails the step or the read.
func each[R record](t *txn, in bucket, prefix []byte) iter.Seq[*R] {
	return func(yield func(*R) bool) {
		for key, data := range t.ascending(in, prefix) {
			value, err := decode[R](data)
			if err != nil {
				t.fault = errors.Join(t.fault, fmt.Errorf("%s, at %q: %w", in, key, err))
			}
			if err != nil || !yield(value) {
				return
			}
		}
	}
}

// every reads a whole bucket, as each does.
func every[R record](t *txn, in bucket) (all []R) {
	for value := range each[R](t, in, nil) {
		all = append(all, *value)
	}
	return all
}

func viewEvery[R record](s *Store, in bucket) ([]R, error) {
	return view(s, func(t *txn) ([]R, error) { return every[R](t, in), nil })
}

// stored reads a record, or gives absent if there is none.
func stored[R record](t *txn, in bucket, key []byte, absent R) (R, error) {
	data := t.get(in, key)
	if data == nil {
		return absent, nil
	}
	return found(decode[R](data))
}
