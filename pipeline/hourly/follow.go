package hourly

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
	"crowdpick/store"
)

const (
	rowsPerCommit = 5000
	// A row may be committed after one with a higher cursor, so each read begins this far back.
	numbersBack = 10_000
	timeBack    = 2 * time.Hour
)

// The places in a row that is read. The primary key follows.
const (
	userAt = iota
	timeAt
	cursorAt
	typeAt
	dataAt
)

// follower reads a table's new rows.
type follower struct {
	checker
	store.Followed
	scan query.Scan
	// numbered is true if the cursor is a whole number, and not a time.
	numbered bool
}

func (s *stage) readLogins(ctx context.Context) error {
	if logins := s.settings.Logins; logins != nil {
		if err := s.follow(ctx, "messages.logins", config.MessageTable{Followed: *logins}, &s.run.Logins); err != nil {
			return err
		}
	}
	return s.Store.FinishStage(s.run)
}

// misconfigured gives a refusal of the config a code, which is all that an alert repeats.
func misconfigured(err error) error {
	if model.CodeOf(err) == model.CodeInvalid {
		return model.Lasting("messages.config", err)
	}
	return err
}

// newFollower takes a table without a type for one of logins.
func (s *stage) newFollower(tables *selection.Tables, key string, settings config.MessageTable) (*follower, error) {
	table, err := tables.Table(key+".source", settings.Source)
	if err != nil {
		return nil, err
	}
	if primary := table.PrimaryKey; len(primary) == 1 && primary[0] != table.Key && primary[0].Type == model.TypeInteger {
		settings.Cursor = cmp.Or(settings.Cursor, primary[0].Name)
	}
	f := &follower{checker: checker{s.cfg, s.Store.Now()}, scan: query.Scan{Table: table, Keys: []*query.Column{table.Key}}}
	for _, wanted := range [][2]string{{"ts", settings.TS}, {"cursor", cmp.Or(settings.Cursor, settings.TS)}, {"type", settings.Type}, {"data", settings.Data}} {
		if wanted[1] == "" {
			continue
		}
		column, err := table.Column(key+"."+wanted[0], wanted[1])
		if err != nil {
			return nil, err
		}
		read := *column
		read.InSeconds = true
		f.scan.Fields = append(f.scan.Fields, &read)
	}
	cursor := f.scan.Fields[cursorAt-1]
	if f.numbered = cursor.Type == model.TypeInteger; !f.numbered && !cursor.Type.HasDayAndTime() {
		return nil, model.Invalid(key+".cursor", "%s is neither a whole number nor a time; name a column that grows with each new row", model.Quote(cursor.Name))
	}
	f.scan.Fields, f.scan.Order = append(f.scan.Fields, table.PrimaryKey...), []query.Sort{{Column: cursor}}
	if f.Name = fmt.Sprint(key, " ", table.Name, " ", cursor.Name); settings.Type != "" {
		f.Messages = s.settings
	}
	return f, nil
}

// follow takes in a table's new rows. Each commit holds rows and the place that they lead to, so none is taken twice.
func (s *stage) follow(ctx context.Context, key string, settings config.MessageTable, total *model.MessagesAdded) error {
	tables := s.Selector().OpenTables(ctx)
	defer tables.Close()
	f, err := s.newFollower(tables, key, settings)
	if err != nil {
		return misconfigured(err)
	}
	floor, err := s.Store.Floor(f.Followed)
	if err != nil {
		return err
	}
	cursor, began := f.scan.Order[0].Column, floor
	f.scan.Where = query.From(f.scan.Table, cursor, floor)
	var batch []store.FollowedRow
	commit := func(floor int64) error {
		added, err := s.Store.TakeRows(f.Followed, batch, floor)
		if batch = nil; err == nil {
			total.Add(added)
		}
		return err
	}
	err = tables.Each(ctx, f.scan, func(row rows.Row) error {
		read := f.read(row, settings.Data != "")
		// A login without a time is somebody who has never logged in.
		if read.Cursor < began || f.Messages == nil && len(row[timeAt]) == 0 {
			return nil
		}
		if batch = append(batch, read); read.Problem == "" {
			floor = max(floor, f.floorAfter(read.Cursor))
		}
		if len(batch) < rowsPerCommit {
			return nil
		} else if query.LooseTime(f.scan.Table, cursor) {
			return commit(began)
		}
		return commit(floor)
	})
	if err != nil {
		return err
	}
	return commit(floor)
}

func (f *follower) floorAfter(cursor int64) int64 {
	if f.numbered {
		return cursor - numbersBack
	}
	return min(cursor, f.now.UnixMilli()) - timeBack.Milliseconds()
}

func (f *follower) cursor(text string) (int64, error) {
	if !f.numbered {
		at, err := parseTime(text, f.scan.Table.Zone)
		return at.UnixMilli(), err
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number, nil
	}
	return 0, model.Invalid("cursor", "%s is not a whole number; give each row one", model.Quote(text))
}

func (f *follower) read(row rows.Row, hasData bool) (read store.FollowedRow) {
	values := row.Strings()
	read.Digest, read.UserID = xxh3.HashString128(strings.Join(values, "\x00")).Bytes(), values[userAt]
	var badCursor, err error
	if read.Cursor, badCursor = f.cursor(values[cursorAt]); badCursor != nil {
		read.Cursor = math.MaxInt64 // Every read finds it again, so it is remembered for good.
	}
	read.TS, err = parseTime(values[timeAt], f.scan.Table.Zone)
	check := f.login
	if f.Messages != nil {
		read.Type, check = model.MessageType(values[typeAt]), f.message
	}
	if hasData {
		read.Data = slices.Clone(row[dataAt])
	}
	if err = cmp.Or(err, badCursor, check(&read.Message)); err != nil {
		for i, column := range slices.Concat(f.scan.Keys, f.scan.Fields) {
			values[i] = column.Name + "=" + column.Kind.Mask(values[i])
		}
		read.Problem, read.Body = model.MaskText(fmt.Sprintf("a row of %s: %v", f.scan.Table.Source, err)), shown(strings.Join(values, " "))
	}
	return read
}
