package audience

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"crowdpick/internal/model"
)

func spellNumber(number float64) string {
	if size := math.Abs(number); size >= 1e21 || 0 < size && size < 1e-9 {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// numberRanges covers least to most with at most limit ranges, each with its lowest value, of a width of 1, 2 or 5 times a power of ten.
func numberRanges(least, most float64, whole bool, limit int) []exactBar {
	// Ranges narrower than this part of their ends could not be told apart.
	const finest, largestPower = 1e-14, 308
	width := max(most/float64(limit)-least/float64(limit), max(-least, most)*finest, 1e-300)
	if whole {
		width = max(width, 1)
	}
	for power := int(math.Floor(math.Log10(min(width, math.MaxFloat64)))); power <= largestPower; power++ {
		for _, times := range []int64{1, 2, 5} {
			if ranges := rangesOfWidth(least, most, times, power, whole, limit); ranges != nil {
				return ranges
			}
		}
	}
	// No round range holds both a negative and a positive number.
	return []exactBar{{model.Bar{Value: spellNumber(least) + " to " + spellNumber(most)}, least}}
}

// rangesOfWidth gives nil if more than limit are needed. Ends are read from decimals, as values are, so 0.3 begins its range.
func rangesOfWidth(least, most float64, times int64, power int, whole bool, limit int) (ranges []exactBar) {
	end := func(n int64) float64 {
		number, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", n*times, power), 64) // Past the range it is infinite, which will do.
		return number
	}
	n := int64(math.Floor(least/end(1))) + 1
	for end(n) > least {
		n--
	}
	for ; end(n) <= most; n++ {
		if len(ranges) == limit {
			return nil
		}
		label := spellNumber(end(n)) + " to <" + spellNumber(end(n+1))
		if whole && max(-least, most) < 1e15 {
			label = spellNumber(end(n)) + " to " + spellNumber(end(n+1)-1)
		}
		ranges = append(ranges, exactBar{model.Bar{Value: label}, end(n)})
	}
	return ranges
}

// timeRanges covers two times, in microseconds, with at most limit ranges of the calendar, each named by its beginning.
func timeRanges(least, most float64, zone *time.Location, limit int) (ranges []exactBar) {
	first := time.UnixMicro(int64(least)).In(zone)
	year, month, day := first.Date()
	monday := day - (int(first.Weekday())+6)%7
	type unit struct {
		layout string
		begin  func(n int) time.Time
	}
	months := func(size int) unit {
		return unit{"2006-01", func(n int) time.Time {
			return time.Date(year, time.Month(((int(month)-1)/size+n)*size+1), 1, 0, 0, 0, 0, zone)
		}}
	}
	units := []unit{
		{"2006-01-02 15:04", func(n int) time.Time {
			return time.Date(year, month, day, first.Hour(), 0, 0, 0, zone).Add(time.Duration(n) * time.Hour)
		}},
		{time.DateOnly, func(n int) time.Time { return time.Date(year, month, day+n, 0, 0, 0, 0, zone) }},
		{"from " + time.DateOnly, func(n int) time.Time { return time.Date(year, month, monday+7*n, 0, 0, 0, 0, zone) }},
		months(1), {"from 2006-01", months(3).begin}, {"2006", months(12).begin},
	}
	for _, size := range []int{5, 10, 100, 1000, 100_000} {
		units = append(units, unit{"from 2006", func(n int) time.Time { return time.Date((year/size+n)*size, 1, 1, 0, 0, 0, 0, zone) }})
	}
	for _, u := range units {
		ranges = nil
		for n := 0; float64(u.begin(n).UnixMicro()) <= most && len(ranges) <= limit; n++ {
			ranges = append(ranges, exactBar{model.Bar{Value: u.begin(n).Format(u.layout)}, float64(u.begin(n).UnixMicro())})
		}
		if 0 < len(ranges) && len(ranges) <= limit {
			break
		}
	}
	return ranges
}
