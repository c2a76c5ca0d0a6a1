package ruletest

import (
	"slices"
	"strings"
)

// days is what a value or a range of monthDay is written as, and which days of the pools it holds at Now, worked out by hand.
type days struct {
	written any
	holds   string
}

const everyDay = "01-01 01-27 02-26 02-27 02-28 02-29 03-01 12-31"

var (
	singleDays = []days{
		{"12-31", "12-31"}, {"02-29", "02-29"}, {"02-28", "02-28"}, {"01-27", "01-27"}, {"today", "02-27"}, {"today-1d", "02-26"},
		{"today+1d", "02-28"}, {"today+3d", "03-01"}, {"2027-02-28", "02-28 02-29"}, {"2001-01-01", "01-01"},
	}
	dayRanges = []days{
		{[]string{"today", "today+6d"}, "02-27 02-28 02-29 03-01"},
		{[]string{"today-1d", "today+1d"}, "02-26 02-27 02-28"},
		{[]string{"12-30", "01-27"}, "12-31 01-01 01-27"},
		{[]string{"02-29", "02-29"}, "02-29"},
		{[]string{"03-01", "02-26"}, "03-01 12-31 01-01 01-27 02-26"},
		{[]string{"today-60d", "today-50d"}, "12-31 01-01"},
		{[]string{"2027-02-27", "2027-02-28"}, "02-27 02-28 02-29"},
		{[]string{"2027-03-01", "2027-03-07"}, "03-01"},
		{[]string{"today", "today+367d"}, everyDay},
		{[]string{"2026-06-01", "2027-06-01"}, everyDay},
	}
)

func (w *World) monthDay(c column) comparison {
	w.use(FormMonthDay)
	one, other := pick(w, singleDays), pick(w, singleDays)
	operator := pick(w, []string{"Equal", "In", "Between", "Between"})
	chosen := map[string]days{
		"Equal": one, "In": {[]any{one.written, other.written}, one.holds + " " + other.holds}, "Between": pick(w, dayRanges),
	}[operator]
	matches := func(stored string) bool {
		return w.without == FormMonthDay || slices.Contains(strings.Fields(chosen.holds), stored[len("2028-"):len("2028-02-27")])
	}
	return w.maybeNegated(comparison{operator: operator, field: "monthDay(" + c.name + ")"}, c, func() (any, func(string) bool) { return chosen.written, matches })
}
