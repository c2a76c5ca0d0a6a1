package screen

import (
	"cmp"
	"context"
	"slices"
	"time"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// scheduleDetail shows a schedule's next times and latest runs.
type scheduleDetail struct {
	detail[model.Schedule]
}

func newScheduleDetail(d *desk, known model.Schedule) *scheduleDetail {
	fetch := func(ctx context.Context) (model.Schedule, error) { return d.API.Schedule(ctx, known.ScheduleID) }
	return &scheduleDetail{newDetail(d, known, fetch)}
}

// known is false while only the id is.
func (s *scheduleDetail) known() bool { return s.data.Value.Version > 0 }

func (s *scheduleDetail) Title() string {
	if !s.known() {
		return lang.F("Schedule %s", s.data.Value.ScheduleID)
	}
	return lang.F("Schedule of %s", model.Quote(s.data.Value.RuleName))
}

func (s *scheduleDetail) Follows(change model.Change) bool { return followsSchedules(change) }
func (s *scheduleDetail) gone() bool                       { return model.CodeOf(s.data.Err) == model.CodeNotFound }

func (s *scheduleDetail) Actions() []ui.Action {
	own := s.desk.scheduleActions(s.data.Value, s)
	return slices.Concat(barred(cmp.Or(unless(!s.gone(), lang.T("the schedule was deleted")), unless(s.known(), lang.T("the schedule is not on screen"))), own...), s.Pane.Actions())
}

func (s *scheduleDetail) View(width, height int) []string {
	if s.gone() || !s.known() {
		return s.pending(s.Title(), width, height)
	}
	d, schedule := s.desk, s.data.Value
	return s.draw(s.Title(), width, height, func(doc *widget.Doc) {
		var later []time.Time
		if len(schedule.NextRuns) > 0 && !schedule.Paused {
			later = schedule.NextRuns[1:]
		}
		d.describeSchedule(doc, schedule, later)
		doc.Field(lang.T("Names"), widget.Plain(schedule.NamePattern))
		doc.Field(lang.T("Operator"), widget.Plain(schedule.Operator))
		doc.Field(lang.T("Code"), widget.Plain(lang.F("%s, version %d, saved %s", schedule.ScheduleID, schedule.Version, d.Clock(schedule.UpdatedAt))))
	}, func(doc *widget.Doc) {
		doc.Heading(lang.T("Runs"), unless(len(schedule.Runs) == 0, lang.F("newest first; %s lists their packages", keys.ToRuns.Label)))
		d.describeScheduleRuns(doc, schedule.Runs)
		if len(schedule.Runs) == 0 {
			doc.Text(theme.Plain, lang.F("None yet. Press %s to run it now.", keys.Generate.Label))
		}
	})
}
