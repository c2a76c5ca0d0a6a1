package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

func pushID(push model.Push) string { return strconv.FormatInt(int64(push.PushID), 10) }

func pushName(push model.Push) string { return push.PackageName + " → " + string(push.Channel) }

// pushWords names a push within a sentence.
func pushWords(push model.Push) string {
	return lang.F("push %d of %s to %s", push.PushID, model.Quote(push.PackageName), push.Channel)
}

func pushEventWords(event model.Event) string { return strings.TrimPrefix(eventWords(event), "push ") }

func (d *desk) pushState(push model.Push) widget.Span {
	return widget.Styled(theme.Push(push), display.PushState(d.LivePush(push), d.Now))
}

// byUrgency orders a package's channels so that a narrow cell shows the one that matters.
func byUrgency(channels []model.ChannelStatus) []model.ChannelStatus {
	rank := func(state model.ChannelStatus) int {
		if state.Held {
			return -1
		}
		return slices.Index([]model.PushStatus{model.PushFailed, model.PushPushing, model.PushScheduled, model.PushSucceeded, model.PushEnded, model.PushNone}, state.PushStatus)
	}
	return slices.SortedStableFunc(slices.Values(channels), func(a, b model.ChannelStatus) int { return cmp.Compare(rank(a), rank(b)) })
}

// pushed is a package's cell under PUSH: "◷ 4 sms at 18:00". It is empty until the package has a file.
func (d *desk) pushed(pkg model.Package) widget.Span {
	if len(pkg.Pushes) == 0 {
		return widget.Faint(unless(!isReady(pkg), display.PushStatus(model.PushNone)))
	}
	channels := byUrgency(pkg.Pushes)
	texts := make([]string, len(channels))
	for i, state := range channels {
		word, sending := display.StatusWord(state.PushStatus), state.PushStatus != model.PushEnded && state.PushStatus != model.PushNone
		lead := strings.TrimSuffix(display.PushStatus(state.PushStatus), word)
		switch {
		case sending && state.Held:
			word = lang.T("held")
		case sending && state.Paused:
			word = lang.T("paused")
		case state.PushStatus == model.PushScheduled && !state.DelayedPushTime.IsZero():
			due := display.Due(state.DelayedPushTime, d.Now)
			if word = lang.F("at %s", due); len(due) > len("18:00") {
				word = lang.F("in %s", display.Ahead(state.DelayedPushTime.Sub(d.Now)))
			}
		}
		texts[i] = lead + string(state.Channel) + " " + word
	}
	return widget.Styled(theme.PushStatus(channels[0].PushStatus, channels[0].Held || channels[0].Paused), strings.Join(texts, ", "))
}

func (d *desk) describeChannels(doc *widget.Doc, pkg model.Package) {
	for i, state := range byUrgency(pkg.Pushes) {
		doc.Field(unless(i > 0, lang.T("Push")), widget.Styled(theme.PushStatus(state.PushStatus, state.Held || state.Paused), display.ChannelState(state, d.Now)))
	}
	d.describePending(doc, pkg)
}

func (d *desk) describePending(doc *widget.Doc, pkg model.Package) {
	for i, pending := range pkg.PendingPushes {
		doc.Field(unless(i > 0, lang.T("Then")), widget.Plain(lang.F("push %s%s", display.FollowingPush(pending.FollowingPush), unless(pending.Hold == "", lang.F("; held: %s", pending.Hold)))))
	}
}

// describePushes lists a package's latest pushes.
func (d *desk) describePushes(doc *widget.Doc, pushes pushList, err error) {
	if len(pushes.Items) == 0 && err == nil {
		return
	}
	doc.Heading(lang.T("Pushes"), lang.F("%s%s lists all, to open", unless(pushes.Next == "", lang.T("the latest; ")), keys.ToPushes.Label))
	for _, push := range pushes.Items {
		doc.Add(widget.Faint("#"+pushID(push)+" "), widget.Plain(string(push.Channel)+"  "), d.pushState(push))
		doc.Hang("   ", widget.Faint(cmp.Or(push.Hold, display.PushFunnel(d.LivePush(push).Counts))))
	}
	if err != nil {
		doc.Text(theme.Bad, "✗ "+err.Error())
	}
}

// describeNext adds what a push is doing or waiting for.
func (d *desk) describeNext(doc *widget.Doc, push model.Push) {
	if push.Over() {
		return
	}
	doc.Field(lang.T("Held"), widget.Styled(theme.Warning, push.Hold))
	doc.Field(lang.T("Paused"), widget.Styled(theme.Warning, unless(!push.Paused, lang.F("nothing is sent until %s resumes it", keys.Pause.Label))))
	switch {
	case push.PushStatus == model.PushScheduled && !push.DelayedPushTime.IsZero():
		doc.Field(lang.T("Due"), widget.Plain(d.Clock(push.DelayedPushTime)+", "+d.fromNow(push)))
	case push.PushStatus == model.PushFailed:
		doc.Field(lang.T("Cause"), widget.Styled(theme.Push(push), push.Remark))
		next := lang.F("none is ahead; %s retries, %s ends it", keys.Retry.Label, keys.End.Label)
		if !push.NextRetryAt.IsZero() {
			next = lang.F("%d of %d at %s, in %s", push.Retries, push.RetryLimit, d.Clock(push.NextRetryAt), display.Countdown(push.NextRetryAt.Sub(d.Now)))
		}
		doc.Field(lang.T("Retry"), widget.Plain(next))
	case push.PushStatus == model.PushPushing && !push.WaitsUntil.IsZero():
		doc.Field(lang.T("Waits"), widget.Styled(theme.Accent, lang.F("until %s: %s", d.Clock(push.WaitsUntil), push.WaitsFor)))
	case push.PushStatus == model.PushPushing && push.Progress != nil && !push.Paused && push.Hold == "":
		doc.Field(lang.T("Now"), widget.Styled(theme.Accent, cmp.Or(push.Progress.Waiting, lang.F("sending %s people/s", display.Rate(push.Progress.PeoplePerSecond)))))
	}
	if push.Counts.Awaiting > 0 && !push.ResultsDueAt.IsZero() {
		doc.Field(lang.T("Results"), widget.Plain(lang.F("awaited for %s until %s", people(push.Counts.Awaiting), d.Clock(push.ResultsDueAt))))
	}
}

func (d *desk) fromNow(push model.Push) string {
	if wait := push.DelayedPushTime.Sub(d.Now); wait < 0 {
		return lang.F("%s ago", display.Age(-wait))
	}
	return lang.F("in %s", display.Ahead(push.DelayedPushTime.Sub(d.Now)))
}

func describeOutcomes(doc *widget.Doc, counts model.PushCounts) {
	const barWidth = 20
	doc.Heading(lang.T("Outcomes"), lang.F("of %s; %s lists them", people(counts.Total), keys.People.Label))
	for _, outcome := range model.Outcomes {
		if n := counts.Of(outcome); n > 0 || outcome == model.OutcomeDelivered {
			bar := display.Bar(float64(n)/float64(max(counts.Total, 1)), barWidth)
			doc.Add(widget.Plain(fmt.Sprintf("%s %11s  ", outcomeCell(outcome), display.Count(n))), widget.Styled(theme.Outcome(outcome), bar))
		}
	}
}

func describeReasons(doc *widget.Doc, reasons []model.ReasonCount) {
	for _, reason := range reasons {
		lead := fmt.Sprintf("%s %11s  ", outcomeCell(reason.Outcome), display.Count(reason.People))
		doc.Hang(widget.Line(widget.Styled(theme.Outcome(reason.Outcome), lead)), widget.Plain(cmp.Or(reason.Reason, lang.T("no reason given"))))
	}
}

func (d *desk) describePushHistory(doc *widget.Doc, push model.Push) {
	const statusWidth = 16
	doc.Heading(lang.T("History"), "")
	for _, entry := range push.History {
		status := widget.Line(widget.Styled(theme.PushStatus(entry.PushStatus, false), display.PushStatus(entry.PushStatus)))
		lead := widget.Line(widget.Faint(d.Clock(entry.At)+"  ")) + widget.Fit(status, statusWidth)
		remark := display.Decided(entry.StrategyIDs...) + entry.Remark
		doc.Hang(lead, widget.Plain(pushEventWords(entry.Event)+byWhom(entry.By)+unless(remark == "", ": "+remark)))
	}
}

// fieldWords says what a channel gets: "mobile as phone, name".
func fieldWords(fields []model.MappedField) string {
	words := make([]string, len(fields))
	for i, field := range fields {
		words[i] = field.Column + unless(field.Name == field.Column, lang.F(" as %s", field.Name))
	}
	return strings.Join(words, ", ")
}

func outcomeCell(outcome model.Outcome) string { return widget.Fit(lang.T(string(outcome)), 9) }
