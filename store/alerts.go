package store

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

const (
	keptAlerts = 10_000
	// maxUnsetLines bounds the lines that are noted only because a caller named them.
	maxUnsetLines = 1000
)

// alertGroup is what the interval and the daily limit of one group are measured against.
type alertGroup struct {
	Last   model.AlertID `json:"last"`
	LastAt time.Time     `json:"lastAt"`
	// ThatDay counts the alerts on the day of LastAt.
	ThatDay    int   `json:"thatDay"`
	Suppressed int64 `json:"suppressed"`
}

func digestKey(parts ...string) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return sum[:]
}

func alertGroupKey(notice model.Notice) []byte {
	return digestKey(string(notice.Line), string(notice.Kind), notice.Group)
}

func (t *txn) alertLine(line model.Line) (model.AlertLine, error) {
	return stored(t, bucketAlertLines, nameKey(line), model.AlertLine{Line: line})
}

// noteLine lists a line among those that could have alerts, and reports whether there was room.
func (t *txn) noteLine(line model.Line) bool {
	if t.get(bucketAlertLines, nameKey(line)) != nil {
		return true
	} else if line != model.OwnLine && t.bucket(bucketAlertLines).Sequence() >= maxUnsetLines {
		return false
	}
	t.nextNumber(bucketAlertLines)
	t.put(bucketAlertLines, nameKey(line), encode(model.AlertLine{Line: line}))
	return true
}

// Raise is raise for a cause that is no step of the store.
func (s *Store) Raise(notice model.Notice) error {
	return s.write(model.BySystem, func(t *txn) error {
		t.raise(notice)
		return nil
	})
}

// raise puts an alert in the outbox, or counts it if its line's settings hold it back.
func (t *txn) raise(notice model.Notice) {
	if !t.noteLine(notice.Line) {
		return
	}
	line, err := t.alertLine(notice.Line)
	if err == nil {
		err = t.raiseOn(&line, notice)
	}
	line.LastAt, t.fault = t.now, errors.Join(t.fault, err)
	t.put(bucketAlertLines, nameKey(notice.Line), encode(line))
}

func (t *txn) raiseOn(line *model.AlertLine, notice model.Notice) error {
	settings, key := line.Settings, alertGroupKey(notice)
	if settings == nil || !settings.Enabled {
		line.Untold++
		return nil
	}
	group, err := stored(t, bucketAlertGroups, key, alertGroup{})
	interval, badInterval := time.ParseDuration(settings.MinInterval)
	if err := errors.Join(err, badInterval); err != nil {
		return err
	}
	if group.LastAt.In(t.now.Location()).Format(time.DateOnly) != t.now.Format(time.DateOnly) {
		group.ThatDay = 0
	}
	// A clock that was set back must not silence the group until it has caught up.
	if t.now.Sub(group.LastAt).Abs() < interval || group.ThatDay >= settings.DailyLimit {
		line.Suppressed++
		group.Suppressed++
		t.put(bucketAlertGroups, key, encode(group))
		return nil
	}
	line.Raised++
	alert := model.Alert{Notice: notice, Suppressed: group.Suppressed}
	for _, recipient := range settings.Recipients {
		alert.Sends = append(alert.Sends, model.AlertSend{Recipient: recipient, State: model.SendWaiting, NextAt: t.now})
	}
	err = t.addAlert(&alert)
	t.put(bucketAlertGroups, key, encode(alertGroup{Last: alert.AlertID, LastAt: t.now, ThatDay: group.ThatDay + 1}))
	t.announceUnaudited(model.Change{Kind: model.ChangeAlert, Event: model.EventRaised, Name: string(alert.Line), Remark: alert.Title})
	return err
}

// addAlert numbers and keeps an alert. The oldest makes room, with its group if that has had none since.
func (t *txn) addAlert(alert *model.Alert) error {
	alert.AlertID, alert.At = model.AlertID(t.nextNumber(bucketAlerts)), t.now
	t.replaceEntries(nil, outboxEntries(alert))
	t.put(bucketAlerts, numberKey(alert.AlertID), encode(*alert))
	oldest, err := stored(t, bucketAlerts, numberKey(alert.AlertID-keptAlerts), model.Alert{})
	if err != nil || oldest.AlertID == 0 {
		return err
	}
	t.replaceEntries(outboxEntries(&oldest), nil)
	t.remove(bucketAlerts, numberKey(oldest.AlertID))
	group, err := stored(t, bucketAlertGroups, alertGroupKey(oldest.Notice), alertGroup{})
	if group.Last == oldest.AlertID {
		t.remove(bucketAlertGroups, alertGroupKey(oldest.Notice))
	}
	return err
}

// SetAlerts changes a line's settings by a request whose fields have been checked.
func (s *Store) SetAlerts(by string, request model.SetAlerts) (model.AlertLine, error) {
	return update(s, by, func(t *txn) (model.AlertLine, error) {
		line, err := t.alertLine(request.Line)
		if err != nil {
			return line, err
		}
		settings := cmp.Or(line.Settings, &model.AlertSettings{
			Enabled: true, Recipients: []model.Recipient{}, MinInterval: model.DefaultAlertInterval, DailyLimit: model.DefaultDailyAlerts,
		})
		settings.Enabled, settings.DailyLimit = *cmp.Or(request.Enabled, &settings.Enabled), *cmp.Or(request.DailyLimit, &settings.DailyLimit)
		if settings.MinInterval = cmp.Or(request.MinInterval, settings.MinInterval); request.Recipients != nil {
			settings.Recipients = request.Recipients
		}
		if line.Settings = settings; settings.Enabled && len(settings.Recipients) == 0 {
			return line, model.Invalid("recipients", "there is nobody to tell; give a recipient, or turn the line's alerts off")
		}
		t.put(bucketAlertLines, nameKey(line.Line), encode(line))
		parts := []string{fmt.Sprintf("%s, %s apart, %d a day", line.State(), settings.MinInterval, settings.DailyLimit)}
		for _, recipient := range settings.Recipients {
			parts = append(parts, recipient.Masked().String())
		}
		remark := strings.Join(parts, ", ")
		t.announce("alerts of "+string(line.Line), model.Change{Kind: model.ChangeAlert, Event: model.EventUpdated, Name: string(line.Line), Remark: remark})
		return line, nil
	})
}

// AlertLines lists, by name, our own line and those that have settings or failures.
func (s *Store) AlertLines() ([]model.AlertLine, error) {
	return view(s, func(t *txn) (lines []model.AlertLine, _ error) {
		if lines = every[model.AlertLine](t, bucketAlertLines); t.get(bucketAlertLines, nameKey(model.OwnLine)) == nil {
			lines = append(lines, model.AlertLine{Line: model.OwnLine})
		}
		slices.SortFunc(lines, func(a, b model.AlertLine) int { return cmp.Compare(a.Line, b.Line) })
		return lines, nil
	})
}

// AlertLine reads one line, which need not be known.
func (s *Store) AlertLine(line model.Line) (model.AlertLine, error) {
	return view(s, func(t *txn) (model.AlertLine, error) { return t.alertLine(line) })
}

// RecordTestAlert keeps an alert that has been tried once on each recipient.
func (s *Store) RecordTestAlert(by string, alert model.Alert) (model.Alert, error) {
	return update(s, by, func(t *txn) (model.Alert, error) {
		t.announce("alerts of "+string(alert.Line), model.Change{Kind: model.ChangeAlert, Event: model.EventTested, Name: string(alert.Line), Remark: string(alert.State())})
		err := t.addAlert(&alert)
		return alert, err
	})
}

// Alerts lists alerts, newest first.
func (s *Store) Alerts(filter model.AlertFilter) (model.List[model.Alert], error) {
	return view(s, func(t *txn) (model.List[model.Alert], error) {
		return listPage(t, bucketAlerts, nil, filter.Page, func(_ uint64, data []byte) (*model.Alert, error) {
			alert, err := decode[model.Alert](data)
			if err != nil || !allows(filter.Line, alert.Line) || filter.Faults && !alert.Faulty() ||
				!strings.Contains(searchText(string(alert.Line), string(alert.Kind), alert.Title, alert.Text), searchText(filter.Search)) {
				return nil, err
			}
			return alert, nil
		})
	})
}
