package schedule

import (
	"time"

	"crowdpick/internal/model"
)

// Times are due times.
type Times interface {
	// Next gives the first after the given time, or zero.
	Next(after time.Time) time.Time
	Words() string
}

// TimesOf reads a time of day, or a cron line, for work other than a rule's. It refuses the field time or cron.
func TimesOf(timeOfDay, cronLine string, zone *time.Location) (Times, error) {
	return newTimetable(model.ScheduleSpec{Time: timeOfDay, Cron: cronLine, Timezone: zone.String()})
}
