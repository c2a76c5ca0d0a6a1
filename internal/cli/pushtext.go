package cli

import (
	"fmt"
	"strconv"
	"time"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

var pushHeader = []string{"ID", "PACKAGE", "CHANNEL", "PUSH", "PEOPLE", "DELIVERED", "FAILED", "OPERATOR", "CREATED"}

func pushCells(push model.Push) []string {
	counts := display.PushCounts(push)
	return []string{
		fmt.Sprint(push.PushID), push.PackageName, string(push.Channel), display.PushState(push, time.Now()),
		display.Count(counts.Total), display.Count(counts.Delivered), display.Count(counts.Failed), push.Operator, when(push.CreatedAt),
	}
}

// pushSummary says briefly where a push stands.
func pushSummary(push model.Push) table {
	summary := line("Push %d of %s to %s: %s", push.PushID, model.Quote(push.PackageName), push.Channel, display.PushState(push, time.Now()))
	if push.Hold != "" {
		summary = append(summary, []string{"held: " + push.Hold})
	}
	return append(summary, []string{display.PushFunnel(display.PushCounts(push))})
}

func pushFacts(push model.Push) (t table) {
	t.fact("Id", fmt.Sprint(push.PushID))
	t.fact("Package", fmt.Sprintf("%s %s", push.PackageCode, model.Quote(push.PackageName)))
	t.fact("Channel", string(push.Channel))
	t.fact("Push", display.PushState(push, time.Now()))
	t.fact("Held", push.Hold)
	t.fact("Remark", push.Remark)
	t.fact("Counts", display.PushFunnel(display.PushCounts(push)))
	t.fact("Fields", fieldsText(push.Fields))
	t.fact("Sends to", onlyNew(push.OnlyNewDays))
	t.fact("Policy", display.Messaging(push.Messaging, push.Policies...))
	if !push.WaitsUntil.IsZero() {
		t.fact("Waits", push.WaitsFor+", until "+when(push.WaitsUntil))
	}
	t.fact("Schedule", string(push.ScheduleID))
	t.fact("Operator", push.Operator)
	t.fact("Due", whenIfSet(push.DelayedPushTime))
	t.fact("Started", whenIfSet(push.StartedAt))
	t.fact("Results by", whenIfSet(push.ResultsDueAt))
	t.fact("Ended", whenIfSet(push.EndedAt))
	return t
}

func reasonTable(reasons []model.ReasonCount) table {
	return tableOf(reasons, []string{"OUTCOME", "PEOPLE", "REASON"}, func(reason model.ReasonCount) []string {
		return []string{string(reason.Outcome), display.Count(reason.People), reason.Reason}
	})
}

func pushHistory(push model.Push) table {
	return tableOf(push.History, []string{"AT", "EVENT", "PUSH", "ATTEMPT", "BY", "REMARK"}, func(entry model.PushEntry) []string {
		return []string{when(entry.At), string(entry.Event), display.PushStatus(entry.PushStatus), strconv.Itoa(entry.Attempt), entry.By, display.Decided(entry.StrategyIDs...) + entry.Remark}
	})
}

func planFacts(plan model.PushPlan, request model.SetCrowd) (t table) {
	t.fact("Package", plan.PackageName)
	t.fact("People", display.Count(plan.People))
	t.fact("Sends to", onlyNew(request.OnlyNewDays))
	t.fact("Policy", display.Messaging(request.Messaging, plan.Channel.Policy))
	t.fact("Channel", fmt.Sprintf("%s (%s, %s)", plan.Channel.Name, plan.Channel.Kind, plan.Channel.Target))
	t.fact("Fields", fieldsText(plan.Fields))
	if plan.DelayedPushTime.IsZero() {
		t.fact("When", "at once")
	} else {
		t.fact("When", plan.DelayedPushTime.Format(dueLayout))
	}
	return t
}

// fieldsText names what a channel gets: "id, to = mobile".
func fieldsText(fields []model.MappedField) string {
	names := make([]string, len(fields))
	for i, field := range fields {
		if names[i] = field.Name; field.Column != field.Name {
			names[i] += " = " + field.Column
		}
	}
	return joined(names)
}

func onlyNew(days int) string {
	if days == 0 {
		return ""
	}
	return display.OnlyNew(days)
}
