package store

import (
	"slices"
	"time"

	"crowdpick/internal/model"
)

func recipientKey(recipient model.Recipient) []byte { return nameKey(recipient.String()) }

// outboxEntries lists the sends of an alert that wait.
func outboxEntries(alert *model.Alert) (entries []entry) {
	for _, send := range alert.Sends {
		if send.State == model.SendWaiting {
			key := slices.Concat(recipientKey(send.Recipient), timeKey(send.NextAt), numberKey(alert.AlertID))
			entries = append(entries, entry{bucketOutbox, string(key), send.String()})
		}
	}
	return entries
}

// DueSend names a send that is due.
type DueSend struct {
	AlertID   model.AlertID
	Recipient model.Recipient
}

// DueSends gives each recipient's earliest send if it is due, and says when another recipient's will be.
func (s *Store) DueSends() (due []DueSend, next time.Time, err error) {
	due, err = view(s, func(t *txn) (due []DueSend, _ error) {
		cursor := t.bucket(bucketOutbox).Cursor()
		for key, recipient := cursor.First(); key != nil; key, recipient = cursor.Seek(slices.Concat(recipient, []byte{1})) {
			if at := lastTime(key[:len(key)-8]); !at.After(t.now) {
				due = append(due, DueSend{model.AlertID(lastNumber(key)), model.ParseRecipient(string(recipient))})
			} else if next.IsZero() || at.Before(next) {
				next = at
			}
		}
		return due, nil
	})
	return due, next, err
}

// Alert reads one alert. One that is no longer kept has no sends.
func (s *Store) Alert(id model.AlertID) (model.Alert, error) {
	return view(s, func(t *txn) (model.Alert, error) { return stored(t, bucketAlerts, numberKey(id), model.Alert{}) })
}

// SettleSend records how a send stands after an attempt.
func (s *Store) SettleSend(id model.AlertID, send model.AlertSend) error {
	return s.write(model.BySystem, func(t *txn) error {
		alert, err := stored(t, bucketAlerts, numberKey(id), model.Alert{})
		at := slices.IndexFunc(alert.Sends, func(other model.AlertSend) bool { return other.Recipient == send.Recipient })
		if at < 0 {
			return err
		}
		before := outboxEntries(&alert)
		alert.Sends[at] = send
		t.replaceEntries(before, outboxEntries(&alert))
		t.put(bucketAlerts, numberKey(id), encode(alert))
		change := model.Change{Kind: model.ChangeAlert, Event: model.EventSent, Name: string(alert.Line), Remark: send.Masked().String()}
		if send.Error != "" {
			change.Event, change.Remark = model.EventFailed, change.Remark+": "+send.Error
		}
		t.announce("", change)
		return nil
	})
}
