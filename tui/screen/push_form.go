package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const (
	channelField = "channel"
	whenField    = "delayedPushTime"
	onlyNewField = "onlyNewDays"
	atOnce       = "now"
	whenHint     = "now, 18:00, tomorrow 9:00, +2h or 2026-12-31 18:00"
	onlyNewHint  = "days; skips those whom this rule has reached on the channel in that time. Empty for everyone"
)

// unsendable says why the selection cannot go to a channel. A package without a file is never just left out.
func (s selection) unsendable() string {
	return cmp.Or(
		unless(len(s.packages) > 0, lang.T(noPackage)),
		unless(!slices.ContainsFunc(s.packages, func(pkg model.Package) bool { return !isReady(pkg) }), lang.T(noFile)),
		unless(len(s.Channels) > 0, lang.T("the server has no channel; add a [channels.NAME] section to its config")),
	)
}

func (s selection) pushAction() ui.Action {
	return action(keys.Push, s.unsendable(), func() tea.Cmd {
		if len(s.packages) > 1 {
			s.askPushes()
		} else {
			s.askPush(s.packages[0])
		}
		return nil
	})
}

func (s selection) testAction() ui.Action {
	why := cmp.Or(unless(len(s.packages) <= 1, lang.T("it takes one package at a time; clear the marks")), s.unsendable())
	return action(keys.Test, why, func() tea.Cmd { s.askTest(s.packages[0]); return nil })
}

// pushFields asks where and when. Only what a rule picked can go to new people only.
func (s selection) pushFields(picked bool) []widget.Field {
	return append([]widget.Field{
		s.channelInput(),
		{Name: whenField, Label: lang.T("When"), Proposed: atOnce, Hint: lang.T(whenHint)},
		{Name: onlyNewField, Label: lang.T("Only new"), Hint: lang.T(onlyNewHint), When: func(map[string]string) bool { return picked }},
	}, messagingFields("", model.Messaging{}, always, hasPolicy(s.Channels, channelField))...)
}

// channelInput starts on the default of the first package's source.
func (s selection) channelInput() widget.Field {
	pkg, field := s.packages[0], widget.Field{Name: channelField, Label: lang.T("Channel"), Cautions: map[string]string{}}
	for _, channel := range s.Channels {
		field.Cautions[string(channel.Name)] = s.unusable(channel)
		field.Choices = append(field.Choices, string(channel.Name))
		if slices.Contains(channel.DefaultFor, pkg.QuotaCode) {
			field.Proposed, field.Hint = string(channel.Name), lang.F("%s is the default of %s", channel.Name, pkg.QuotaCode)
		}
	}
	return field
}

func channelWords(channel model.Channel) string {
	return string(channel.Kind) + ", " + channel.Target + unless(channel.Rate == 0, lang.F(", up to %v people/s", channel.Rate))
}

// unusable says what a channel needs that one of the packages lacks.
func (s selection) unusable(channel model.Channel) string {
	for _, pkg := range s.packages {
		if lacking := channel.Lacks(pkg.ColumnNames()); len(lacking) > 0 {
			return lang.F("needs %s, which %s lacks", builder.Join(lacking), model.Quote(pkg.PackageName))
		}
	}
	return ""
}

func (s selection) channelListing() string {
	lines := make([]string, len(s.Channels))
	for i, channel := range s.Channels {
		lines[i] = "• " + string(channel.Name) + ": " + channelWords(channel)
		if why := s.unusable(channel); why != "" {
			lines[i] = "✗ " + string(channel.Name) + ": " + why
		}
	}
	return strings.Join(lines, "\n")
}

// plannedPush is a request that does just what its plan says.
type plannedPush struct {
	model.PushPlan
	request model.SetCrowd
}

func (d *desk) planPush(ctx context.Context, pkg model.Package, values map[string]string) (plannedPush, error) {
	days, err := readCount(values, onlyNewField)
	if err != nil {
		return plannedPush{}, err
	}
	request := model.SetCrowd{
		PackageCode: pkg.PackageCode, Channel: model.ChannelName(values[channelField]), OnlyNewDays: days, Messaging: readMessaging(values, ""),
		DelayedPushTime: unless(strings.EqualFold(values[whenField], atOnce), values[whenField]),
	}
	plan, err := d.API.PlanPush(ctx, request)
	// "+2h" must not drift while the operator reads the question.
	request.DelayedPushTime = unless(plan.DelayedPushTime.IsZero(), plan.DelayedPushTime.Format(time.RFC3339Nano))
	request.Again = plan.Clash != nil
	return plannedPush{plan, request}, err
}

func (s selection) askPush(pkg model.Package) {
	s.Show(widget.NewForm(s.Env, widget.FormSpec[plannedPush]{
		Title: lang.F("Push %s", model.Quote(pkg.PackageName)), About: lang.F("%s. Nothing is sent until you confirm.", people(pkg.PeopleNumber)), Listing: s.channelListing(),
		Fields: s.pushFields(pkg.RuleID != 0),
		// No time limit: an overlap is counted from the files.
		Submit: func(values map[string]string) ui.Work[plannedPush] {
			return func(ctx context.Context) (plannedPush, error) { return s.planPush(ctx, pkg, values) }
		},
		Next: func(plan plannedPush, reopen func(error)) tea.Cmd {
			s.confirmPush(plan, reopen)
			return nil
		},
	}))
}

// whenWords says when something is sent. The zero time is now.
func (d *desk) whenWords(at time.Time) string {
	if at.IsZero() {
		return atOnce
	}
	return lang.F("on %s, in %s", dueText(at.In(d.Now.Location())), display.Ahead(at.Sub(d.Now)))
}

// confirmPush goes back to the form, through reopen, unless the push is made.
func (s selection) confirmPush(plan plannedPush, reopen func(error)) {
	verb, when := lang.T("Push"), s.whenWords(plan.DelayedPushTime)
	text := lang.F("Push %s, with %s, to %s %s?", model.Quote(plan.PackageName), people(plan.People), plan.Channel.Name, when)
	if days := plan.request.OnlyNewDays; days > 0 {
		text += lang.F(" It goes to %s.", display.OnlyNew(days))
	}
	if words := display.Messaging(plan.request.Messaging, plan.Channel.Policy); words != "" {
		text += lang.F(" It is sent %s.", words)
	}
	for _, note := range plan.Notes {
		text += "\n· " + note
	}
	if clash := plan.Clash; clash != nil {
		verb, text = lang.T("Push again"), text+"\n\n! "
		if clash.Overlap != nil {
			text += lang.F("Up to %s would be contacted twice: ", people(*clash.Overlap))
		}
		text += clash.Message
	}
	text += lang.F("\n\nChannel: %s\nIt gets: %s", channelWords(plan.Channel), fieldWords(plan.Fields))
	question := widget.Confirm(s.Env, verb, text, verb, func() tea.Cmd {
		s.Warn(lang.F("Working on %s…", model.Quote(plan.PackageName)))
		send := func(ctx context.Context) (model.Push, error) { return s.API.SetCrowd(ctx, plan.request) }
		return ui.Call(s.Env, send, func(push model.Push, err error) tea.Cmd {
			if err != nil {
				reopen(err)
				s.Warn(lang.T("The push was not confirmed by the server."))
				return nil
			}
			if s.done != nil {
				s.done()
			}
			outcome := lang.F("Started %s", pushWords(push))
			if !push.DelayedPushTime.IsZero() {
				outcome = lang.F("Scheduled %s %s", pushWords(push), when)
			}
			return s.Done(lang.F("%s. %s follows it.", outcome, keys.ToPushes.Label))
		})
	})
	question.Dismissed.Run = func() tea.Cmd { reopen(nil); return nil }
	s.Show(question)
}

func (s selection) askTest(pkg model.Package) {
	const toField, rowsField = "to", "rows"
	s.Show(widget.NewForm(s.Env, widget.FormSpec[model.PushTested]{
		Title: lang.F("Test %s", model.Quote(pkg.PackageName)), About: lang.T("Its first rows go to your address at once. Nobody in the package is reached."),
		Fields: []widget.Field{
			{Name: toField, Label: lang.T("To"), Hint: lang.T("a phone, email or key of your own")},
			s.channelInput(),
			{Name: rowsField, Label: lang.T("Rows"), Proposed: strconv.Itoa(model.DefaultTestRows), Hint: lang.F("1 to %d", model.MaxTestRows)},
		},
		// The channel's own timeout limits it.
		Submit: func(values map[string]string) ui.Work[model.PushTested] {
			return func(ctx context.Context) (model.PushTested, error) {
				rows, err := readCount(values, rowsField)
				if err != nil {
					return model.PushTested{}, err
				}
				return s.API.TestPush(ctx, model.PushTest{PackageCode: pkg.PackageCode, Channel: model.ChannelName(values[channelField]), To: values[toField], Rows: rows})
			}
		},
		Done: func(tested model.PushTested, _ bool) tea.Cmd {
			sent := lang.F("%s took %s", tested.Channel, plural(tested.Sent, "test row", "test rows"))
			if len(tested.Problems) > 0 {
				return s.Fail(fmt.Errorf(lang.T("%s and refused %d: %s"), sent, len(tested.Problems), strings.Join(slices.Compact(tested.Problems), "; ")))
			}
			return s.Done(sent + ".")
		},
	}))
}
