package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// readWithin is how long after a login a message is taken to have been seen in that visit.
const readWithin = time.Hour

// judge is one policy, bound to the columns of one sender.
type judge struct {
	*rules
	*view
	// history is nil if the policy does not count, and own has those who have passed since the history last changed.
	history *history
	own     *index

	columns                 []model.Column
	timeAt, loginAt, hourAt int
	needsAddress            bool
	read                    string

	// These are of the row being judged.
	contact
	seat
	arose, login time.Time
	tally        []int
}

func (p *Policies) bind(r *rules, request Request) (_ *judge, notes []string, _ error) {
	lacks := func(column, what string) error {
		var names []string
		for _, column := range request.Columns {
			names = append(names, column.Name)
		}
		return model.Invalid("policy", "%s needs the column %s %s, and there is only %s; select that too", r.Name, model.Quote(column), what, model.Shorten(strings.Join(names, ", "), 200))
	}
	view, known := p.viewOf(r.key(), request)
	if !known {
		return nil, nil, lacks(r.Identity, "to know people by")
	} else if r.Columns.Address != "" && place(request.Columns, r.Columns.Address) == absent {
		return nil, nil, lacks(r.Columns.Address, "for the address")
	}
	j := &judge{
		rules: r, view: view, own: newIndex(), columns: request.Columns, timeAt: absent, loginAt: absent, hourAt: absent, tally: make([]int, len(r.caps)),
		read: r.reason(model.StageRead, "it arose before the last login plus one hour"),
	}
	// A text message does not need the email that its package happens to have.
	j.needsAddress = view.addressAt != absent && (request.Mails || r.perProvider || r.Columns.Address != "" || view.addressAt == view.identity.At)
	// The hourly run's names stand in for the defaults.
	find := func(named, usual, hourly string) (int, string) {
		if named != "" {
			return place(request.Columns, named), named
		}
		return place(request.Columns, usual, hourly), usual
	}
	unused := func(stage, column string) {
		notes = append(notes, fmt.Sprintf("%s of policy %s does not apply, as there is no column %s", stage, r.Name, column))
	}
	loginAt, login := find(r.Columns.LastLogin, model.DefaultLastLoginColumn, "lastLogin")
	for kind, own := range r.types {
		if own.away > 0 && (view.typeAt != absent || kind == view.kind) {
			if j.loginAt = loginAt; loginAt == absent {
				return nil, nil, lacks(login, "for minAway")
			}
		}
	}
	switch timeAt, column := find(r.Columns.MessageTime, model.DefaultMessageTimeColumn, "ts"); {
	case !r.SkipRead:
	case timeAt == absent:
		unused("skipRead", column)
	case loginAt == absent:
		unused("skipRead", login)
	default:
		j.timeAt, j.loginAt = timeAt, loginAt
	}
	if hourAt, column := find(r.Columns.BestHour, model.DefaultBestHourColumn, "bestHour"); r.BestHour && hourAt == absent {
		unused("bestHour", column)
	} else if r.BestHour {
		j.hourAt = hourAt
	}
	if r.perProvider && view.addressAt == absent {
		unused("what is set per provider", "with an email")
	}
	return j, notes, nil
}

// take reads a row, and says why it is malformed, if it is.
func (j *judge) take(row rows.Row) string {
	malformed := func(at int, what string) string { return model.StageMalformed.Reason(j.columns[at].Name + " " + what) }
	j.contact = j.view.contact(row)
	j.seat, j.arose, j.login = seat{j.cohortOf(j.facet.domain), noHour}, time.Time{}, time.Time{}
	switch {
	case j.nobody:
		return malformed(j.identity.At, "is empty")
	case j.typeAt != absent && j.facet.kind == "":
		return malformed(j.typeAt, "is empty")
	case j.needsAddress && j.facet.domain == "":
		return malformed(j.addressAt, "is not an email address")
	}
	var readable bool
	if j.timeAt != absent {
		if j.arose, readable = timeIn(row[j.timeAt], j.zone); !readable {
			return malformed(j.timeAt, "is not a time")
		}
	}
	if j.loginAt != absent {
		if j.login, readable = timeIn(row[j.loginAt], j.zone); !readable {
			return malformed(j.loginAt, "is not a time")
		}
	}
	if j.hourAt != absent {
		if j.hour, readable = hourIn(row[j.hourAt]); !readable {
			return malformed(j.hourAt, "is not an hour from 0 to 23")
		}
	}
	return ""
}

// objections has the reasons of the stages from the quiet period to the caps, in their order.
type objections [4]string

// object judges the row that was taken. counts tells which entries of the history hold a place.
func (j *judge) object(now time.Time, counts func(*entry) bool) (o objections) {
	if j.history != nil {
		o[0], o[3] = j.count(now, counts)
	}
	if !j.arose.IsZero() && !j.login.IsZero() && j.arose.Before(j.login.Add(readWithin)) {
		o[1] = j.read
	}
	if own := j.types[j.facet.kind]; own.away > 0 && !j.login.IsZero() && now.Sub(j.login) < own.away {
		o[2] = own.tooSoon
	}
	return o
}

func (j *judge) count(now time.Time, counts func(*entry) bool) (quiet, capped string) {
	clear(j.tally)
	note := func(age time.Duration, message facet) {
		if j.quiet.per > 0 && age < j.quiet.per {
			quiet = j.quiet.reason
		}
		whom := j.cohortOf(message.domain)
		for i, limit := range j.caps {
			if age < limit.per && limit.covers(message.kind, whom) {
				j.tally[i]++
			}
		}
	}
	for earlier := range j.history.of(j.who) {
		if age := time.Duration(now.UnixMilli()-earlier.at) * time.Millisecond; age < j.lookBack && counts(earlier) {
			note(age, j.history.facets[earlier.facet])
		}
	}
	for beside := range j.own.of(j.who) {
		note(0, j.own.facets[beside.facet])
	}
	for i, limit := range j.caps {
		if j.tally[i] >= limit.max && limit.covers(j.facet.kind, j.cohort) {
			return quiet, limit.reason
		}
	}
	return quiet, ""
}

// hold lets the row that was taken count against those that are judged after it.
func (j *judge) hold(at uint32) error {
	if j.history == nil {
		return nil
	}
	return j.own.put(entry{who: j.who, row: at, facet: j.own.number(j.facet)})
}

// early runs the stages up to the caps on a row, under the mutex of Policies. Rows of the gate's own book that are in except hold no place.
// A row is unsettled, and has no reason, if it would pass but for batches that are under way.
func (g *Gate) early(row rows.Row, now time.Time, except *Set) (reason string, unsettled bool) {
	for _, j := range g.judges {
		if reason := j.take(row); reason != "" {
			return reason, false
		}
	}
	if g.screen != nil {
		if reason := g.screen.Reason(row, g.typing.kindOf(row)); reason != "" {
			return reason, false
		}
	}
	if reason = g.objection(now, except, true); reason == "" || !g.request.Patient || g.policies.underWay == 0 {
		return reason, false
	}
	reason = g.objection(now, except, false)
	return reason, reason == ""
}

// objection gives the first reason from the quiet period to the caps, with or without the rows that are under way.
func (g *Gate) objection(now time.Time, except *Set, underWay bool) string {
	counts := func(message *entry) bool {
		book := g.policies.books[message.book]
		if !underWay && book.underWay.Contains(message.row) {
			return false
		}
		return book.holds(message.row) && (except == nil || book != g.request.Book || !except.Contains(message.row))
	}
	var first objections
	for _, j := range g.judges {
		for stage, reason := range j.object(now, counts) {
			first[stage] = cmp.Or(first[stage], reason)
		}
	}
	return cmp.Or(first[:]...)
}

// late runs the stages from the best hour to the window on the row that early has passed.
func (g *Gate) late(now time.Time, timings map[laneKey]timing) (_ laneKey, _ Wait, reason string) {
	var key laneKey
	for i, j := range g.judges {
		key.seats[i] = j.seat
	}
	if g.ranking != nil {
		key.rank = g.ranking.rankOf(g.ranking.facet.kind)
	}
	t := g.timingOf(key, now, timings)
	unfit := func(j *judge) bool {
		_, fits := j.content(j.facet.kind)
		return len(j.Contents) > 0 && !fits
	}
	if at := slices.IndexFunc(g.judges, unfit); at >= 0 && t.offHour == "" {
		return key, Wait{}, g.judges[at].reason(model.StageTemplate, "no entry of contents fits the type and provider")
	}
	return key, t.Wait, cmp.Or(t.offHour, t.closed)
}
