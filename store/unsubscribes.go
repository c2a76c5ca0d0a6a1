package store

import (
	"crypto/rand"
	"slices"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

const linkKeyBytes = 32

// LinkKey gives the folder's secret for unsubscribe links, and makes it at the first call.
func (s *Store) LinkKey() ([]byte, error) {
	return update(s, model.BySystem, func(t *txn) ([]byte, error) {
		if key := t.get(bucketMeta, []byte(metaLinkKey)); key != nil {
			return slices.Clone(key), nil
		}
		key := make([]byte, linkKeyBytes)
		rand.Read(key)
		t.put(bucketMeta, []byte(metaLinkKey), key)
		return key, nil
	})
}

// unsubscribeRecord has the spelling that all ways of writing its value share.
type unsubscribeRecord struct {
	model.Unsubscribe
	Person string `json:"person"`
}

func (r unsubscribeRecord) indexKey() []byte {
	return slices.Concat(nameKey(r.Person), numberKey(r.ID))
}

func (t *txn) unsubscribesOf(person string) (records []unsubscribeRecord, _ error) {
	for key := range t.ascending(bucketUnsubscribed, nameKey(person)) {
		record, err := decode[unsubscribeRecord](t.get(bucketUnsubscribes, numberKey(lastNumber(key))))
		if err != nil {
			return nil, err
		}
		records = append(records, *record)
	}
	return records, nil
}

func (t *txn) announceUnsubscribe(event model.Event, entry model.Unsubscribe) {
	t.announce(entry.Masked().Value, model.Change{Kind: model.ChangeUnsubscribe, Event: event, Remark: "from " + entry.Scope()})
}

// Unsubscribe records a person's wish. The same wish again changes nothing, and gives the first.
func (s *Store) Unsubscribe(by, person string, entry model.Unsubscribe) (model.Unsubscribe, error) {
	return update(s, by, func(t *txn) (model.Unsubscribe, error) {
		earlier, err := t.unsubscribesOf(person)
		for _, record := range earlier {
			if record.Value == entry.Value && record.Type == entry.Type {
				return record.Unsubscribe, nil
			}
		}
		entry.At, entry.By = t.now, by
		entry = t.addUnsubscribe(unsubscribeRecord{entry, person})
		t.announceUnsubscribe(model.EventAdded, entry)
		return entry, err
	})
}

func (t *txn) addUnsubscribe(record unsubscribeRecord) model.Unsubscribe {
	record.ID = t.nextNumber(bucketUnsubscribes)
	t.put(bucketUnsubscribes, numberKey(record.ID), encode(record))
	t.put(bucketUnsubscribed, record.indexKey(), nil)
	return record.Unsubscribe
}

// HoldsUnsubscribes reports whether AdoptUnsubscribes reads one of the Databases.
func HoldsUnsubscribes(database string) bool { return database == fileName || database == listsFile }

// AdoptUnsubscribes adds the unsubscribes and lists of another store that this one lacks, and counts their values.
func (s *Store) AdoptUnsubscribes(other *Store) (int64, error) {
	theirs, err := viewEvery[unsubscribeRecord](other, bucketUnsubscribes)
	if err != nil {
		return 0, err
	}
	adopted, err := update(s, model.BySystem, func(t *txn) (added int64, _ error) {
		for _, record := range theirs {
			ours, err := t.unsubscribesOf(record.Person)
			if err != nil {
				return 0, err
			} else if !slices.ContainsFunc(ours, func(own unsubscribeRecord) bool { return own.Value == record.Value && own.Type == record.Type }) {
				t.addUnsubscribe(record)
				added++
			}
		}
		return added, nil
	})
	if err != nil {
		return 0, err
	}
	listed, err := s.adoptLists(other)
	return adopted + listed, err
}

// Resubscribe removes a person's unsubscribes from exactly one type or, with "", those from all, and counts them.
func (s *Store) Resubscribe(by, person string, kind model.MessageType) (int, error) {
	return update(s, by, func(t *txn) (removed int, _ error) {
		records, err := t.unsubscribesOf(person)
		for _, record := range records {
			if record.Type == kind {
				removed++
				t.remove(bucketUnsubscribes, numberKey(record.ID))
				t.remove(bucketUnsubscribed, record.indexKey())
				t.announceUnsubscribe(model.EventDeleted, record.Unsubscribe)
			}
		}
		return removed, err
	})
}

// UnsubscribesOf gives those of a person that came one by one.
func (s *Store) UnsubscribesOf(person string) ([]model.Unsubscribe, error) {
	return view(s, func(t *txn) (entries []model.Unsubscribe, _ error) {
		records, err := t.unsubscribesOf(person)
		for _, record := range records {
			entries = append(entries, record.Unsubscribe)
		}
		return entries, err
	})
}

// Unsubscribes lists those that came one by one, newest first.
func (s *Store) Unsubscribes(filter model.UnsubscribeFilter) (model.List[model.Unsubscribe], error) {
	return view(s, func(t *txn) (model.List[model.Unsubscribe], error) {
		return listPage(t, bucketUnsubscribes, nil, filter.Page, func(_ uint64, value []byte) (*model.Unsubscribe, error) {
			record, err := decode[unsubscribeRecord](value)
			if err != nil || filter.Type != "" && record.Type != model.UnsubscribedFrom(filter.Type) {
				return nil, err
			}
			return &record.Unsubscribe, nil
		})
	})
}

// EachUnsubscribe hands use all that came one by one.
func (s *Store) EachUnsubscribe(use func(value []byte, kind model.MessageType) error) error {
	return s.in(fileName, (*bolt.DB).View, func(t *txn) error {
		for record := range each[unsubscribeRecord](t, bucketUnsubscribes, nil) {
			if err := use([]byte(record.Value), record.Type); err != nil {
				return err
			}
		}
		return nil
	})
}
