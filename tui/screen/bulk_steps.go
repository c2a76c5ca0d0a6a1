package screen

import (
	"context"
	"fmt"
	"slices"

	"crowdpick/internal/client"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
)

// counted words rows by their number, in the one %s of format.
func counted[T any](format, one, many string) func([]T) string {
	return func(rows []T) string { return fmt.Sprintf(format, plural(len(rows), one, many)) }
}

func pushCan(push model.Push, event model.Event) bool {
	_, can := model.PushMachine.Next(push.PushStatus, event)
	return can
}

func (p *pushes) bulkActions() []ui.Action {
	d := p.desk
	step := func(key *keys.Key, call client.PushAction, verb, question, outcome, unfit string, fits func(model.Push) bool) bulkStep[model.Push] {
		return bulkStep[model.Push]{
			key: key, verb: verb, unfit: unfit, outcome: counted[model.Push](outcome, "push", "pushes"),
			fits: func(push model.Push) bool { return fits(d.LivePush(push)) },
			question: func(fit []model.Push) string {
				var total int64
				for _, push := range fit {
					total += unsent(d.LivePush(push).Counts)
				}
				return fmt.Sprintf(question, plural(len(fit), "push", "pushes"), people(total))
			},
			call: func(ctx context.Context, push model.Push) error {
				_, err := d.API.ActOnPush(ctx, call, push.PushID)
				return err
			},
		}
	}
	going := func(push model.Push) bool {
		return !push.Paused && (pushCan(push, model.EventEnded) || pushCan(push, model.EventCancelled))
	}
	paused := func(push model.Push) bool { return push.Paused && !push.Over() }
	pause := step(keys.Pause, client.PushPause, lang.T("Pause"), lang.T("Pause %s, with %s still to reach?"), lang.T("Paused %s."), lang.T("none of the marked has anybody left to send to"), going)
	if targets := p.Targets(); !slices.ContainsFunc(targets, going) && slices.ContainsFunc(targets, paused) {
		pause = step(keys.Pause, client.PushResume, lang.T("Resume"), lang.T("Resume %s, with %s still to reach?"), lang.T("Resumed %s."), "", paused)
		pause.word = lang.T("resume")
	}
	return marked(d, p.List, pushWords,
		step(keys.Release, client.PushRelease, lang.T("Release"), lang.T("Release %s? Up to %s are sent to, at once where a push is due."), lang.T("Released %s."),
			lang.T("none of the marked is held"), func(push model.Push) bool { return push.Hold != "" && !push.Over() }),
		step(keys.Retry, client.PushRetry, lang.T("Retry"), lang.T("Retry %s now, for %s? Nobody who is delivered, rejected or unknown is sent to again."), lang.T("Retrying %s."),
			lang.T("none of the marked has failed, is not paused and has somebody to retry"),
			func(push model.Push) bool {
				return pushCan(push, model.EventRetried) && push.Counts.Failed > 0 && !push.Paused
			}),
		step(keys.Cancel, client.PushCancel, lang.T("Call off"), lang.T("Call off %s, with %s? Nobody is sent to, and the packages stay."), lang.T("Cancelled %s."),
			lang.T("none of the marked is scheduled"), func(push model.Push) bool { return pushCan(push, model.EventCancelled) }),
		pause,
		step(keys.End, client.PushEnd, lang.T("End"), lang.T("End %s for good? %s not reached so far will not be, and those without a result will be unknown."), lang.T("Ended %s."),
			lang.T("none of the marked is being sent or has failed"), func(push model.Push) bool { return pushCan(push, model.EventEnded) }),
	)
}

func (s *schedules) bulkActions() []ui.Action {
	api := s.desk.API
	step := func(key *keys.Key, call func(context.Context, model.ScheduleID) (model.Schedule, error), word, verb, question, outcome string) bulkStep[model.Schedule] {
		return bulkStep[model.Schedule]{
			key: key, word: word, verb: verb, fits: every[model.Schedule],
			question: counted[model.Schedule](question, "schedule", "schedules"), outcome: counted[model.Schedule](outcome, "schedule", "schedules"),
			call: func(ctx context.Context, schedule model.Schedule) error {
				_, err := call(ctx, schedule.ScheduleID)
				return err
			},
		}
	}
	going := func(schedule model.Schedule) bool { return !schedule.Paused }
	pause := step(keys.Pause, api.ResumeSchedule, lang.T("resume"), lang.T("Resume"), lang.T("Resume %s? Each goes on from its next due time."), lang.T("Resumed %s."))
	if slices.ContainsFunc(s.Targets(), going) {
		pause = step(keys.Pause, api.PauseSchedule, "", lang.T("Pause"), lang.T("Pause %s? A package that is under way goes on, and pushes that are already booked stay and will be sent."), lang.T("Paused %s."))
		pause.fits = going
	}
	run := func(ctx context.Context, id model.ScheduleID) (model.Schedule, error) {
		_, err := api.RunSchedule(ctx, id)
		return model.Schedule{}, err
	}
	name := func(schedule model.Schedule) string {
		return lang.F("%s of %s", schedule.ScheduleID, model.Quote(schedule.RuleName))
	}
	runNow := step(keys.Generate, run, lang.T("run now"), lang.T("Run now"), lang.T("Run %s now? The due times stay as they are."), lang.T("Queued a run of %s."))
	ask := runNow.question
	runNow.question = func(schedules []model.Schedule) string { return ask(schedules) + contactWarning(schedules...) }
	return marked(s.desk, s.List, name, pause,
		runNow,
		step(keys.Delete, api.DeleteSchedule, "", lang.T("Delete"), lang.T("Delete %s for good? The rules and packages stay. Pushes that are already booked stay too, and will be sent."), lang.T("Deleted %s.")),
	)
}

func (r *rules) bulkActions() []ui.Action {
	api, now := r.desk.API, r.desk.Now
	words := func(format string) func([]model.Rule) string { return counted[model.Rule](format, "rule", "rules") }
	return marked(r.desk, r.List, func(rule model.Rule) string { return model.Quote(rule.RuleName) },
		bulkStep[model.Rule]{
			key: keys.Generate, verb: lang.T("Generate"), fits: every[model.Rule],
			question: words(lang.T("Generate from %s? Each package is named after its rule and the time.")), outcome: words(lang.T("Queued the packages of %s.")),
			call: func(ctx context.Context, rule model.Rule) error {
				_, err := api.Generate(ctx, model.Generate{RuleID: rule.RuleID, PackageName: stamped(rule.RuleName, now)})
				return err
			},
		},
		bulkStep[model.Rule]{
			key: keys.Delete, verb: lang.T("Delete"), fits: func(rule model.Rule) bool { return !rule.IsUse }, unfit: lang.T("packages or schedules refer to each of the marked"),
			question: words(lang.T("Delete %s for good, with all versions?")), outcome: words(lang.T("Deleted %s.")),
			call: func(ctx context.Context, rule model.Rule) error {
				_, err := api.DeleteRule(ctx, rule.RuleID)
				return err
			},
		},
	)
}

// bulkActions pauses or resumes the marked queues. With only packages marked, the key keeps to the queue under the cursor.
func (q *queues) bulkActions() []ui.Action {
	if !slices.ContainsFunc(q.Targets(), queueRow.isQueue) {
		return nil
	}
	going := func(row queueRow) bool { return row.isQueue() && !row.queue.Paused }
	words := func(format string) func([]queueRow) string { return counted[queueRow](format, "queue", "queues") }
	call, step := q.desk.API.ResumeQueue, bulkStep[queueRow]{word: lang.T("resume"), verb: lang.T("Resume"), fits: queueRow.isQueue, question: words(lang.T("Resume %s?")), outcome: words(lang.T("Resumed %s."))}
	if slices.ContainsFunc(q.Targets(), going) {
		call, step = q.desk.API.PauseQueue, bulkStep[queueRow]{verb: lang.T("Pause"), fits: going, question: words(lang.T("Pause %s? Running picks go on.")), outcome: words(lang.T("Paused %s."))}
	}
	step.key, step.call = keys.Pause, func(ctx context.Context, row queueRow) error {
		_, err := call(ctx, row.queue.Queue)
		return err
	}
	return marked(q.desk, q.List, func(row queueRow) string { return string(row.queue.Queue) }, step)
}
