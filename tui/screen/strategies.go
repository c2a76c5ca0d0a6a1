package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// strategies answers "what does a failure lead to?".
type strategies struct {
	*widget.List[model.Strategy]
	desk *desk
}

func strategyID(s model.Strategy) string { return fmt.Sprint(s.StrategyID) }

func strategyAction(s model.Strategy) widget.Span {
	switch {
	case s.Deleted:
		return widget.Styled(theme.Bad, lang.T("· deleted"))
	case !s.On():
		return widget.Faint(lang.F("‖ off: %s", s.Action))
	}
	return widget.Plain(display.Effect(s.Action, s.Params))
}

func strategyColumns(first ...widget.Column[model.Strategy]) []widget.Column[model.Strategy] {
	return append(first, []widget.Column[model.Strategy]{
		{Title: lang.T("SEQ"), Width: 4, Right: true, Cell: func(s model.Strategy) widget.Span { return widget.Plain(strconv.Itoa(s.Sequence)) }},
		{Title: lang.T("PATTERN"), Width: 16, Grow: 2, Cell: func(s model.Strategy) widget.Span { return widget.Plain(s.Pattern) }},
		{Title: lang.T("DOES"), Width: 10, Grow: 1, Cell: strategyAction},
		{Title: lang.T("GRAY"), Width: 6, Grow: 1, Cell: func(s model.Strategy) widget.Span { return widget.Faint(display.Gray(s.Gray)) }},
	}...)
}

func newStrategies(d *desk) *strategies {
	return &strategies{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.Strategy]{
		Title: lang.T("Strategies"), ID: strategyID, Empty: lang.F("No strategies, so every failure stays failed. Press %s to add one.", keys.New.Label),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Strategy], error) {
			return d.API.Strategies(ctx, model.StrategyFilter{Page: query.Page, Search: query.Search, Sort: model.SortRank})
		},
		Summary: d.describeStrategy,
		Columns: strategyColumns(
			widget.Column[model.Strategy]{Title: "ID", Width: 4, Right: true, Cell: func(s model.Strategy) widget.Span { return widget.Faint(strategyID(s)) }},
			widget.Column[model.Strategy]{Title: lang.T("SCOPE"), Width: 19, Grow: 1, Names: true, Cell: func(s model.Strategy) widget.Span { return widget.Plain(s.Path()) }},
		),
	})}
}

func (d *desk) describeStrategy(doc *widget.Doc, s model.Strategy) string {
	doc.Field(lang.T("Pattern"), widget.Plain(s.Pattern))
	doc.Field(lang.T("Does"), strategyAction(s))
	doc.Field(lang.T("Purpose"), widget.Plain(s.Remark))
	doc.Field(lang.T("Gray"), widget.Plain(display.Gray(s.Gray)))
	doc.Field(lang.T("Scope"), widget.Plain(s.Path()))
	doc.Field(lang.T("Version"), widget.Faint(lang.F("%d, saved %s%s", s.Version, d.Clock(s.UpdatedAt), byWhom(s.UpdatedBy))))
	return lang.F("Strategy %d, version %d", s.StrategyID, s.Version)
}

func followsStrategies(change model.Change) bool { return change.Kind == model.ChangeStrategy }

func (s *strategies) Follows(change model.Change) bool { return followsStrategies(change) }

func (s *strategies) Actions() []ui.Action {
	d := s.desk
	current, ok := s.Current()
	why, ref := unless(ok, lang.T("there is no strategy under the cursor")), model.StrategyRef{StrategyID: current.StrategyID, Version: current.Version}
	seek := func(saved model.Strategy) { s.Seek(strategyID(saved)) }
	blank := model.Strategy{StrategySpec: model.StrategySpec{Scope: cmp.Or(current.Scope, model.ChannelName("").Scope())}}
	toggled := current
	toggled.Enabled = new(!current.On())
	return slices.Concat(
		barred(why, action(keys.Open, "", func() tea.Cmd { return d.openStrategy(current.StrategyID) })),
		[]ui.Action{action(keys.New, "", func() tea.Cmd { return d.askStrategy(blank, seek) })},
		barred(why,
			action(keys.Edit, "", func() tea.Cmd { return d.askStrategy(current, seek) }),
			explained(map[bool]string{true: lang.T("disable"), false: lang.T("enable")}[current.On()], lang.T("switch the strategy off or on, after a replay"), action(keys.Pause, "", func() tea.Cmd {
				return d.reviewStrategy(toggled, d.warnOf, seek)
			})),
			explained(lang.T("replay"), lang.T("show what recent failures would lead to if the strategy were switched off, or on"), action(keys.Preview, "", func() tea.Cmd { return d.replayWithout(toggled) })),
			action(keys.Compare, "", func() tea.Cmd { return d.askDiff(current.Scope) }),
			explained(lang.T("copy to"), lang.T("copy strategies to another line or channel"), action(keys.Operate, "", func() tea.Cmd { return d.askCopy(current) })),
			helped(lang.T("list the strategy's versions, to go back to one"), action(keys.History, "", func() tea.Cmd { return d.Open(newStrategyHistory(d, current.StrategyID)) })),
			d.deleteAction(lang.F("Delete strategy %d (%s)? Its failures go to the next that matches, or stay failed.", current.StrategyID, model.Quote(current.Pattern)),
				func(ctx context.Context) (string, error) {
					_, err := d.API.DeleteStrategy(ctx, ref)
					return lang.F("Deleted strategy %d.", ref.StrategyID), err
				}, nil)),
		[]ui.Action{explained(lang.T("resume a channel"), lang.T("let a paused channel send again"), action(keys.Release, "", d.chooseResume))}, s.List.Actions(),
	)
}

func (d *desk) warnOf(err error) {
	if err != nil {
		d.Warn(err.Error())
	}
}

func (d *desk) openStrategy(id model.StrategyID) tea.Cmd {
	read := func(ctx context.Context) (model.Strategy, error) {
		return d.API.Strategy(ctx, model.StrategyRef{StrategyID: id})
	}
	return openReport(d, lang.F("Strategy %d", id), read, func(doc *widget.Doc, s model.Strategy) {
		d.describeStrategy(doc, s)
		for _, warning := range s.Warnings {
			doc.Field(lang.T("Conflict"), widget.Styled(theme.Warning, warning.Message))
		}
	})
}

// replayWithout shows what a strategy does, by replaying the past with it switched the other way.
func (d *desk) replayWithout(toggled model.Strategy) tea.Cmd {
	title := lang.F("Replay without strategy %d", toggled.StrategyID)
	if toggled.On() {
		title = lang.F("Replay with strategy %d", toggled.StrategyID)
	}
	return openReport(d, title, func(ctx context.Context) (model.Replay, error) { return d.API.ReplayStrategy(ctx, toggled) }, func(doc *widget.Doc, replay model.Replay) {
		doc.Text(theme.Plain, replayWords(replay, len(replay.Changes), model.MaxReasonBytes))
	})
}

// replayWords sums a replay up, with its first changes and so many letters of each reason.
func replayWords(replay model.Replay, changes, letters int) string {
	lines := []string{lang.F("%d of %d past failures would be decided otherwise.", replay.Changed, replay.Failures)}
	for _, change := range replay.Changes[:min(changes, len(replay.Changes))] {
		lines = append(lines, fmt.Sprintf("%d × %s → %s%s\n    %s", change.Count, display.Decision(change.Before), display.Decision(change.After),
			unless(!change.Partly, lang.T(", for some people")), model.Shorten(change.Reason, letters)))
	}
	return strings.Join(lines, "\n")
}

func (d *desk) chooseResume() tea.Cmd {
	return ui.Ask(d.Env, d.API.Channels, func(channels model.List[model.Channel]) tea.Cmd {
		var choices []widget.Choice
		for _, channel := range slices.DeleteFunc(channels.Items, func(channel model.Channel) bool { return channel.PausedUntil.IsZero() }) {
			choices = append(choices, widget.Choice{Label: string(channel.Name), Note: lang.F("paused until %s", d.Clock(channel.PausedUntil)), Run: func() tea.Cmd {
				return ui.Act(d.Env, func(ctx context.Context) (string, error) {
					_, err := d.API.ResumeChannel(ctx, channel.Name)
					return lang.F("Resumed %s.", channel.Name), err
				})
			}})
		}
		if len(choices) == 0 {
			d.Warn(lang.T("No channel is paused."))
		} else {
			d.Show(widget.NewPicker(d.Env, lang.T("Resume which channel?"), choices, 0))
		}
		return nil
	})
}
