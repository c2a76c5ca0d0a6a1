package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// Sent is what a push did with a person's parts of one type, up to a version.
type Sent struct {
	UserID  string
	Type    model.MessageType
	Version uint64
	Outcome model.Outcome
	// Address is a digest of where they were sent.
	Address uint64
}

// SentBy is the push whose outcomes are recorded.
type SentBy struct {
	PushID model.PushID
	// Over is true if the push will send no more.
	Over bool
	// Again is true once a later run may have sent, after which only the parts left to this push are its own.
	Again bool
}

// RecordSent clears what was delivered, marks what was rejected, and leaves to the push what it may have
// delivered or may yet. The rest wait for the next run. A repeat changes nothing.
func (s *Store) RecordSent(by SentBy, all []Sent) error {
	return s.in(messagesFile, (*bolt.DB).Update, func(t *txn) error {
		for _, sent := range all {
			if err := t.recordSent(by, sent); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *txn) recordSent(by SentBy, sent Sent) error {
	prefix := partsKey(sent.UserID, sent.Type)
	var parts []Part
	for key, data := range t.ascending(bucketParts, prefix) {
		if part, err := decodePart(key, data); err != nil {
			return err
		} else if part.Version <= sent.Version && (part.LeftTo == by.PushID || part.LeftTo == 0 && !by.Again) {
			parts = append(parts, part)
		}
	}
	for _, part := range parts {
		key, was := slices.Concat(prefix, numberKey(part.Version)), part
		switch part.LeftTo = 0; {
		case sent.Outcome == model.OutcomeDelivered:
			t.remove(bucketParts, key)
			continue
		case sent.Outcome == model.OutcomeRejected:
			part.RejectedAt = sent.Address
		case sent.Outcome == model.OutcomeUnknown, sent.Outcome != model.OutcomeSkipped && !by.Over:
			part.LeftTo = by.PushID
		}
		if part.LeftTo != was.LeftTo || part.RejectedAt != was.RejectedAt {
			t.put(bucketParts, key, encodePart(part))
		}
	}
	return nil
}

// ExpireMessages removes the parts and ids whose time had passed at a moment.
func (s *Store) ExpireMessages(settings *config.Messages, at time.Time) error {
	_, err := s.removeParts(nil, func(messageType model.MessageType, part Part) bool {
		return !part.TS.Add(settings.TypeOf(messageType).Expire.Duration).After(at)
	})
	if err == nil {
		_, err = purge{database: messagesFile, in: bucketMessageIDs, due: func(_, until []byte) (bool, error) {
			return int64(lastNumber(until)) < at.UnixMilli(), nil
		}}.run(context.Background(), s)
	}
	return err
}

// DiscardMessages removes what a checked request names, and counts the parts.
func (s *Store) DiscardMessages(by string, request model.DiscardMessages) (int, error) {
	var prefix []byte
	if request.UserID != "" {
		prefix = nameKey(request.UserID)
	} else if err := s.in(messagesFile, (*bolt.DB).Update, func(t *txn) error {
		if key := []byte(discardFloor); request.Before.After(t.timeAt(bucketFloors, key)) {
			t.put(bucketFloors, key, timeKey(request.Before))
		}
		return nil
	}); err != nil {
		return 0, err
	}
	removed, err := s.removeParts(prefix, func(messageType model.MessageType, part Part) bool {
		return allows(request.Type, messageType) && (request.Before.IsZero() || part.TS.Before(request.Before))
	})
	remark := fmt.Sprint("messages: ", removed)
	if request.UserID != "" {
		remark += ", of " + model.MaskPerson(request.UserID)
	}
	if !request.Before.IsZero() {
		remark += ", from before " + request.Before.Format(time.RFC3339)
	}
	return removed, errors.Join(err, s.write(by, func(t *txn) error {
		t.announceHourly("pending messages", model.EventDiscarded, remark)
		return nil
	}))
}

func (s *Store) removeParts(prefix []byte, doomed func(messageType model.MessageType, part Part) bool) (int, error) {
	return purge{database: messagesFile, in: bucketParts, prefix: prefix, due: func(key, data []byte) (bool, error) {
		_, messageType := splitPartKey(key)
		part, err := decodePart(key, data)
		return doomed(messageType, part), err
	}}.run(context.Background(), s)
}
