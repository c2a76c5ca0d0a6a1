package store

import (
	"fmt"

	"crowdpick/internal/model"
)

const keptSetAside = 10_000

// SetAside keeps a result message that cannot be used.
func (s *Store) SetAside(problem, body string) error {
	return s.SetAsideAll([]model.SetAside{{Problem: problem, Body: body}})
}

// SetAsideAll keeps messages that cannot be used, and announces the first.
func (s *Store) SetAsideAll(messages []model.SetAside) error {
	if len(messages) == 0 {
		return nil
	}
	return s.write(model.BySystem, func(t *txn) error {
		for _, message := range messages {
			id := t.nextNumber(bucketSetAside)
			message.ID, message.At = model.SetAsideID(id), t.now
			if t.put(bucketSetAside, numberKey(id), encode(message)); id > keptSetAside {
				t.remove(bucketSetAside, numberKey(id-keptSetAside))
			}
		}
		t.announce("results", model.Change{Kind: model.ChangeSetAside, Event: model.EventAdded, Remark: messages[0].Problem})
		return nil
	})
}

// SetAsideList lists the messages that were set aside, newest first.
func (s *Store) SetAsideList(page model.Page) (model.List[model.SetAside], error) {
	return view(s, func(t *txn) (model.List[model.SetAside], error) {
		return listPage(t, bucketSetAside, nil, page, decodeEntry[model.SetAside])
	})
}

// countSetAside needs no walk, since messages are only ever removed from the oldest on.
func (t *txn) countSetAside() int64 {
	if oldest, _ := t.first(bucketSetAside, nil); oldest != nil {
		return int64(t.bucket(bucketSetAside).Sequence() - lastNumber(oldest) + 1)
	}
	return 0
}

// Dismiss removes the messages that were set aside, up to and including one.
func (s *Store) Dismiss(by string, upTo model.SetAsideID) (dismissed model.Dismissed, err error) {
	if upTo < 1 {
		return dismissed, model.Invalid("upTo", "is missing; give the id of the newest message to remove")
	}
	err = s.write(by, func(t *txn) error {
		for key, _ := t.first(bucketSetAside, nil); key != nil && lastNumber(key) <= uint64(upTo); key, _ = t.first(bucketSetAside, nil) {
			t.remove(bucketSetAside, key)
			dismissed.Messages++
		}
		t.announce("results", model.Change{Kind: model.ChangeSetAside, Event: model.EventDeleted, Remark: fmt.Sprintf("messages: %d", dismissed.Messages)})
		return nil
	})
	return dismissed, err
}
