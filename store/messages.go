package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// messagesFile keeps per-person data out of the store.
const messagesFile = "messages.db"

// The layout of messagesFile, written as that of the store is.
const (
	bucketParts      bucket = "parts"      // user id, type, version → Part
	bucketMessageIDs bucket = "messageIds" // a message's id → when it may be forgotten
	bucketLogins     bucket = "logins"     // user id → last login, and a count for each hour of the day
	bucketFloors     bucket = "floors"     // a followed table → where the next read begins; discardFloor → a time
	bucketSeen       bucket = "seen"       // a followed table, cursor, digest of a row at or above the floor
)

const discardFloor = "discarded"

// Part is one pending message. A type that adds up has many a person, so that each expires and is cleared by itself.
type Part struct {
	Version uint64          `json:"-"`
	TS      time.Time       `json:"ts"`
	Data    json.RawMessage `json:"data,omitempty"`
	// LeftTo is a push that may have delivered it, or may yet.
	LeftTo model.PushID `json:"leftTo,omitempty"`
	// RejectedAt is a digest of the address that refused it for good.
	RejectedAt uint64 `json:"rejectedAt,omitempty"`
}

func (s *Store) prepareMessages() error {
	return s.databases[messagesFile].Update(func(tx *bolt.Tx) error {
		return createBuckets(tx, bucketParts, bucketMessageIDs, bucketLogins, bucketFloors, bucketSeen)
	})
}

func partsKey(user string, messageType model.MessageType) []byte {
	return slices.Concat(nameKey(user), nameKey(messageType))
}

func decodePart(key, data []byte) (Part, error) {
	part, err := found(decode[Part](data))
	part.Version = lastNumber(key)
	return part, err
}

// AddMessages keeps checked messages. Calls that arrive together share a commit.
func (s *Store) AddMessages(settings *config.Messages, messages []model.Message) (added model.MessagesAdded, err error) {
	err = s.in(messagesFile, (*bolt.DB).Batch, func(t *txn) (err error) {
		added, err = t.addMessages(settings, messages)
		return err
	})
	return added, err
}

func (t *txn) addMessages(settings *config.Messages, messages []model.Message) (added model.MessagesAdded, _ error) {
	floor := t.timeAt(bucketFloors, []byte(discardFloor))
	for _, message := range messages {
		added.Read++
		rules := settings.TypeOf(message.Type)
		if id := []byte(message.ID); len(id) > 0 && t.get(bucketMessageIDs, id) != nil {
			added.Repeated++
			continue
		} else if len(id) > 0 {
			t.put(bucketMessageIDs, id, timeKey(slices.MaxFunc([]time.Time{t.now, message.TS}, time.Time.Compare).Add(rules.Expire.Duration)))
		}
		prefix := partsKey(message.UserID, message.Type)
		current, err := message.TS.Add(rules.Expire.Duration).After(t.now) && !message.TS.Before(floor), error(nil)
		if current && !rules.AddUp {
			current, err = t.makeWay(prefix, message.TS)
		}
		if err != nil {
			return added, err
		} else if !current {
			added.Outdated++
			continue
		}
		added.Kept++
		t.put(bucketParts, slices.Concat(prefix, numberKey(t.nextNumber(bucketParts))), encodePart(Part{TS: message.TS, Data: message.Data}))
	}
	return added, nil
}

// encodePart leaves the data's letters as they came, which encode would escape for HTML.
func encodePart(part Part) []byte {
	return append(model.PlainJSON(part), '\n')
}

// makeWay removes what a message replaces, unless any of that is later.
func (t *txn) makeWay(prefix []byte, ts time.Time) (bool, error) {
	for key, data := range t.ascending(bucketParts, prefix) {
		if part, err := decodePart(key, data); err != nil || part.TS.After(ts) {
			return false, err
		}
	}
	t.removeAll(bucketParts, t.ascending(bucketParts, prefix))
	return true, nil
}

// Pending is one person's parts of one type, in order of arrival, with the person's logins.
type Pending struct {
	UserID string
	Type   model.MessageType
	Parts  []Part
	Logins
}

// Cursor is where the list goes on after it.
func (p Pending) Cursor() []byte {
	return append(partsKey(p.UserID, p.Type), bytes.Repeat([]byte{0xff}, 8)...)
}

// PendingMessages reads up to limit from a Cursor on, by user and type. An empty user or type is any.
func (s *Store) PendingMessages(user string, messageType model.MessageType, from []byte, limit int) (list []Pending, err error) {
	var prefix []byte
	if user != "" {
		prefix = nameKey(user)
	}
	err = s.in(messagesFile, (*bolt.DB).View, func(t *txn) error {
		cursor := t.bucket(bucketParts).Cursor()
		for key, data := cursor.Seek(slices.MaxFunc([][]byte{prefix, from}, bytes.Compare)); key != nil && bytes.HasPrefix(key, prefix); key, data = cursor.Next() {
			user, its := splitPartKey(key)
			if !allows(messageType, its) {
				continue
			}
			if last := len(list) - 1; last < 0 || list[last].UserID != user || list[last].Type != its {
				if len(list) == limit {
					break
				}
				list = append(list, Pending{UserID: user, Type: its, Logins: decodeLogins(t.get(bucketLogins, []byte(user)))})
			}
			part, err := decodePart(key, data)
			if err != nil {
				return err
			}
			list[len(list)-1].Parts = append(list[len(list)-1].Parts, part)
		}
		return nil
	})
	return list, err
}

func splitPartKey(key []byte) (user string, messageType model.MessageType) {
	first, second, _ := bytes.Cut(key[:len(key)-9], []byte{0})
	return string(first), model.MessageType(second)
}

// CountMessages counts the parts.
func (s *Store) CountMessages() (int, error) {
	return viewIn(s, messagesFile, func(t *txn) (int, error) { return t.bucket(bucketParts).Stats().KeyN, nil })
}

// checkMessages reads every part, and holds the versions to those that have been given out.
func (t *txn) checkMessages() error {
	for key, data := range t.ascending(bucketParts, nil) {
		if part, err := decodePart(key, data); err != nil {
			return fmt.Errorf("%s: %w", messagesFile, err)
		} else if part.Version > t.bucket(bucketParts).Sequence() {
			return fmt.Errorf("%s would give out the version %d a second time", messagesFile, part.Version)
		}
	}
	return nil
}
