package store

import (
	"bytes"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// Letter is a dead letter, with what a replay needs. Its event is in Kept.Raw.
type Letter struct {
	model.DeadLetter
	Kept KeptEvent `json:"kept"`
}

// decodeLetter gives a Letter whose event is valid only during the transaction.
func decodeLetter(key, value []byte) (Letter, error) {
	head, raw, _ := bytes.Cut(value, lineFeed)
	letter, err := found(decode[Letter](head))
	letter.ID, letter.Kept.Raw = model.DeadLetterID(lastNumber(key)), raw
	return letter, err
}

func (t eventTxn) addLetters(letters []Letter) {
	for _, letter := range letters {
		raw := letter.Kept.Raw
		letter.At, letter.Bytes = t.now, int64(len(raw))
		t.keep(bucketLetters, numberKey(t.nextNumber(bucketLetters)), slices.Concat(encode(letter), lineFeed, raw[:min(len(raw), model.MaxEventBytes)]))
	}
}

// Letters lists dead letters. show gives what is listed of one, or nil, and must not keep its event.
func (s *Store) Letters(page model.Page, show func(Letter) *model.DeadLetter) (model.List[model.DeadLetter], error) {
	return readEvents(s, func(t eventTxn) (model.List[model.DeadLetter], error) {
		return listPage(t.txn, bucketLetters, nil, page, func(id uint64, value []byte) (*model.DeadLetter, error) {
			letter, err := decodeLetter(numberKey(id), value)
			if err != nil {
				return nil, err
			}
			return show(letter), nil
		})
	})
}

// MoveLetters removes the dead letters that are chosen among those there are now, oldest first. With replay,
// each goes to the end of its route's line in the same commit.
func (s *Store) MoveLetters(replay bool, chosen func(Letter) bool) (moved int64, _ error) {
	end, err := readEvents(s, func(t eventTxn) (uint64, error) { return t.bucket(bucketLetters).Sequence(), nil })
	for next := uint64(1); err == nil && next <= end; {
		var count int64
		err = s.inEvents((*bolt.DB).Update, func(t eventTxn) error {
			for looked, size := 0, 0; looked < moveAtOnce && size < model.MaxIngestBytes; looked++ {
				key, value := t.bucket(bucketLetters).Cursor().Seek(numberKey(next))
				if key == nil || lastNumber(key) > end {
					next = end + 1
					break
				}
				next, size = lastNumber(key)+1, size+len(value)
				letter, err := decodeLetter(key, value)
				if err != nil {
					return err
				} else if !chosen(letter) {
					continue
				}
				if letter.Kept.Failures = 0; replay {
					t.addWaiting(letter.RouteID, letter.Kept)
				}
				t.drop(bucketLetters, numberKey(letter.ID))
				count++
			}
			return nil
		})
		if err == nil {
			moved += count
		}
	}
	return moved, err
}

// ExpireLetters removes the dead letters from before a time.
func (s *Store) ExpireLetters(before time.Time) error {
	return s.dropAll(bucketLetters, nil, func(key, value []byte) bool {
		letter, err := decodeLetter(key, value)
		return err == nil && letter.At.Before(before)
	})
}
