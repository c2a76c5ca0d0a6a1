package query

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/model"
)

// clockChange is more than any zone's clocks are put back by.
const clockChange = 2 * time.Hour

// Watermark is a column that rises whenever its row changes. A mark is an integer, or a time in RFC 3339.
type Watermark struct {
	Table  *Table
	Column *Column
}

// NewWatermark finds the column. The error is a refusal of the field at place.
func NewWatermark(table *Table, place, name string) (Watermark, error) {
	column, err := table.Column(place, name)
	if err == nil && (!column.Type.HasDay() && column.Type != model.TypeInteger || column.isEncrypted()) {
		err = model.Invalid(place, "%s is of the type %s; name a column of dates, times or integers", model.Quote(name), column.Type)
	}
	return Watermark{table, column}, err
}

// inSeconds is true where the database would show the value in its session's zone.
func (w Watermark) inSeconds() bool {
	return w.Column.Type == model.TypeTimestamp && w.Table.Dialect == MySQL{}
}

// Highest asks for the value that Mark takes.
func (w Watermark) Highest() SQL {
	highest := w.Table.Dialect.total("MAX", w.Column)
	if w.inSeconds() {
		highest = "FLOOR(UNIX_TIMESTAMP(" + highest + "))"
	}
	return Statementf("SELECT %s FROM %s", highest, QuoteTable(w.Table.Name))
}

// Mark is "" if no row has a value. It is never after now: one row dated in the future would hide all changes until then.
func (w Watermark) Mark(highest string, now time.Time) (string, error) {
	if highest == "" || w.Column.Type == model.TypeInteger {
		return highest, nil
	} else if strings.HasPrefix(highest, "0000") {
		return "", nil
	}
	at, err := time.ParseInLocation(time.DateTime, highest, w.Table.Zone)
	if w.Column.Type == model.TypeDate {
		at, err = time.ParseInLocation(time.DateOnly, highest, w.Table.Zone)
	} else if seconds, notNumber := strconv.ParseInt(highest, 10, 64); w.inSeconds() {
		at, err = time.Unix(seconds, 0), notNumber
	}
	if err != nil {
		return "", fmt.Errorf("the highest value of %s is no time: %w", model.Quote(w.Column.Name), err)
	}
	if at.After(now) {
		at = now
	}
	return at.In(w.Table.Zone).Format(time.RFC3339), nil
}

// Since holds for each row that may have changed since the mark was taken: also for those at the mark itself,
// for those within overlap before a time, and for those without a value.
func (w Watermark) Since(mark string, overlap time.Duration) Node {
	value := Value{Text: mark}
	if w.Column.Type != model.TypeInteger {
		at, err := time.Parse(time.RFC3339, mark)
		if err != nil { // The column had another type then.
			return Const(true)
		}
		at = at.In(w.Table.Zone)
		// Where clocks go back, a later change shows an earlier time.
		if _, change := at.Add(-clockChange).ZoneBounds(); !change.IsZero() && change.Before(at.Add(clockChange)) {
			overlap += clockChange
		}
		at = at.Add(-overlap)
		if value = (Value{Text: at.Format(dateTimeLayout), Instant: at}); w.Column.Type == model.TypeDate {
			value = Value{Text: at.Format(time.DateOnly)}
		}
	} else if _, err := strconv.ParseFloat(mark, 64); err != nil {
		return Const(true)
	}
	if !w.Column.Nullable {
		return Compare{w.Column, AtLeast, value}
	}
	return Or{Compare{w.Column, AtLeast, value}, IsNull{w.Column}}
}
