package query

import (
	"strings"
	"time"

	"crowdpick/internal/model"
)

const (
	firstMonthDay = 101
	lastMonthDay  = 1231
	leapDay       = 229
)

// anniversary is one written value of monthDay(…).
type anniversary struct {
	// first and last differ on 28 February of a common year, which stands for the 29th too.
	first, last int
	// date is zero if no year was given.
	date time.Time
}

func (p *planner) anniversary(c clause) (anniversary, error) {
	text, err := c.text()
	if err != nil {
		return anniversary{}, err
	}
	text = strings.TrimSpace(text)
	number := func(day time.Time) int { return int(day.Month())*100 + day.Day() }
	if day, err := time.Parse("2006-1-2", "2000-"+text); err == nil {
		return anniversary{first: number(day), last: number(day)}, nil
	}
	day, _, ok := parseMoment(text, p.Now)
	if !ok {
		return anniversary{}, c.refuse(`is not a day of the year; write it like 12-31, today or today+7d`)
	}
	made := anniversary{first: number(day), last: number(day), date: noon(day, 0, time.UTC)}
	if made.first == leapDay-1 && day.AddDate(0, 0, 1).Month() == time.March {
		made.last = leapDay
	}
	return made, nil
}

func monthDayPlan(name model.Operator) func(*planner, clause) (Node, error) {
	return func(p *planner, c clause) (Node, error) {
		switch name {
		case model.OpEqual, model.OpNotEqual:
			return p.onDays(c, []clause{c})
		case model.OpIn, model.OpNotIn:
			items, err := c.list()
			if err != nil {
				return nil, err
			}
			return p.onDays(c, items)
		case model.OpBetween:
			return p.betweenDays(c)
		}
		return nil, model.Invalid(c.place, "days of the year go round, so they take only Equal, In, Between and their opposites")
	}
}

func (p *planner) onDays(c clause, items []clause) (Node, error) {
	var nodes []Node
	seen := map[MonthDay]bool{}
	for _, item := range items {
		day, err := p.anniversary(item)
		if err != nil {
			return nil, err
		}
		if node := (MonthDay{c.column, day.first, day.last}); !seen[node] {
			nodes, seen[node] = append(nodes, node), true
		}
	}
	return AnyOf(nodes...), nil
}

func (p *planner) betweenDays(c clause) (Node, error) {
	ends, err := c.pair()
	if err != nil {
		return nil, err
	}
	from, err := p.anniversary(ends[0])
	if err != nil {
		return nil, err
	}
	to, err := p.anniversary(ends[1])
	if err != nil {
		return nil, err
	}
	switch dated := !from.date.IsZero() && !to.date.IsZero(); {
	case dated && to.date.Before(from.date):
		return nil, c.refuse("has the later date first; swap them")
	case dated && to.date.Year()*10000+to.last >= (from.date.Year()+1)*10000+from.first:
		return MonthDay{c.column, firstMonthDay, lastMonthDay}, nil
	case from.first <= to.last:
		return MonthDay{c.column, from.first, to.last}, nil
	}
	return AnyOf(MonthDay{c.column, from.first, lastMonthDay}, MonthDay{c.column, firstMonthDay, to.last}), nil
}
