package screen

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// actionParams holds the params of every action, as the form has them.
type actionParams struct {
	Limit    *int   `json:"limit,omitempty"`
	Backoff  string `json:"backoff,omitempty"`
	Growth   string `json:"growth,omitempty"`
	Duration string `json:"duration,omitempty"`
}

// The ways of a rollout, as the API spells them.
const (
	everyKey  = "-"
	byPercent = "percent"
	byDivisor = "divisor"
	byKeys    = "keys"
	byExpr    = "expr"
)

func textOf[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func strategyFields(was model.StrategySpec) []widget.Field {
	when := func(field string, values ...string) func(map[string]string) bool {
		return func(typed map[string]string) bool { return slices.Contains(values, typed[field]) }
	}
	var params actionParams
	_ = json.Unmarshal(was.Params, &params) // A new strategy has none.
	var actions []string
	for _, action := range model.Actions {
		actions = append(actions, string(action))
	}
	gray, retry, pause := *cmp.Or(was.Gray, &model.Gray{}), string(model.ActionRetry), string(model.ActionPause)
	way := cmp.Or(unless(gray.Percent == nil, byPercent), unless(gray.Divisor == nil, byDivisor), unless(gray.Keys == nil, byKeys), unless(gray.Expr == "", byExpr))
	configured := lang.T("empty to follow the config")
	return []widget.Field{
		{Name: "pattern", Label: lang.T("Pattern"), Proposed: was.Pattern, Hint: lang.T("of the whole reason: % is any text, _ one letter")},
		{Name: "action", Label: lang.T("Does"), Proposed: string(was.Action), Choices: actions},
		{Name: "params.duration", Label: lang.T("How long"), Proposed: cmp.Or(params.Duration, "10m"), When: when("action", pause)},
		{Name: "params.limit", Label: lang.T("How often"), Proposed: textOf(params.Limit), Hint: configured, When: when("action", retry, pause)},
		{Name: "params.backoff", Label: lang.T("Backoff"), Proposed: params.Backoff, Hint: configured, When: when("action", retry)},
		{Name: "params.growth", Label: lang.T("Growth"), Proposed: params.Growth, Choices: []string{"-", "fixed", "exponential"}, When: when("action", retry)},
		{Name: "sequence", Label: lang.T("Sequence"), Proposed: strconv.Itoa(was.Sequence), Hint: lang.T("of those that match, the highest wins")},
		{Name: "line", Label: lang.T("Line"), Proposed: string(was.Line)},
		{Name: "bizType", Label: "bizType", Proposed: string(was.BizType), Hint: lang.T("pick or push, on the line crowdpick")},
		{Name: "channel", Label: lang.T("Channel"), Proposed: was.Channel, Hint: lang.T("a push's channel or a pick's queue; empty for all")},
		{Name: "gray", Label: lang.T("Gray"), Proposed: way, Choices: []string{everyKey, byPercent, byDivisor, byKeys, byExpr}, Hint: lang.T("- for every key")},
		{Name: "gray.percent", Label: "%", Proposed: textOf(gray.Percent), When: when("gray", byPercent)},
		{Name: "gray.divisor", Label: "1 /", Proposed: textOf(gray.Divisor), When: when("gray", byDivisor)},
		{Name: "gray.keys", Label: byKeys, Proposed: strings.Join(gray.Keys, ","), Hint: lang.T(commas), When: when("gray", byKeys)},
		{Name: "gray.expr", Label: byExpr, Proposed: gray.Expr, When: when("gray", byExpr)},
		{Name: "remark", Label: lang.T("Purpose"), Proposed: was.Remark},
	}
}

func readStrategy(s model.Strategy, values map[string]string) (model.Strategy, error) {
	// The form trims what is typed, and a pattern may end in a space.
	if values["pattern"] != strings.TrimSpace(s.Pattern) {
		s.Pattern = values["pattern"]
	}
	s.Scope = model.Scope{Line: model.Line(values["line"]), BizType: model.BizType(values["bizType"]), Channel: values["channel"]}
	s.Action, s.Remark, s.Sequence = model.Action(values["action"]), values["remark"], 0
	params := actionParams{Backoff: values["params.backoff"], Growth: strings.TrimPrefix(values["params.growth"], "-"), Duration: values["params.duration"]}
	gray := &model.Gray{Expr: values["gray.expr"]}
	if typed := values["gray.keys"]; s.Gray != nil && typed == strings.Join(s.Gray.Keys, ",") {
		gray.Keys = s.Gray.Keys
	} else {
		gray.Keys = builder.Split(typed)
	}
	err := cmp.Or(readNumber(values, "sequence", &s.Sequence), readNumber(values, "params.limit", &params.Limit),
		readNumber(values, "gray.percent", &gray.Percent), readNumber(values, "gray.divisor", &gray.Divisor))
	if s.Gray = gray; values["gray"] == everyKey {
		s.Gray = nil
	}
	s.Params, _ = json.Marshal(params) // Texts and a number cannot fail.
	return s, err
}

// askStrategy edits a strategy or, if draft has no id, adds one that begins as the draft. It is saved only once its replay has been seen.
func (d *desk) askStrategy(draft model.Strategy, saved func(model.Strategy)) tea.Cmd {
	type tried struct {
		strategy model.Strategy
		replay   model.Replay
	}
	d.Show(widget.NewForm(d.Env, widget.FormSpec[tried]{
		Title: cmp.Or(unless(draft.StrategyID == 0, lang.F("Strategy %d", draft.StrategyID)), lang.T("New strategy")),
		About: lang.T("You see what it makes of past failures before it is saved."), Fields: strategyFields(draft.StrategySpec),
		Submit: func(values map[string]string) ui.Work[tried] {
			return ui.Limited(func(ctx context.Context) (t tried, err error) {
				if t.strategy, err = readStrategy(draft, values); err == nil {
					t.replay, err = d.API.ReplayStrategy(ctx, t.strategy)
				}
				return t, err
			})
		},
		Next: func(t tried, reopen func(error)) tea.Cmd {
			d.confirmStrategy(t.strategy, t.replay, reopen, saved)
			return nil
		},
	}))
	return nil
}

// reviewStrategy is the end of askStrategy, for a change that needs no form.
func (d *desk) reviewStrategy(s model.Strategy, back func(error), saved func(model.Strategy)) tea.Cmd {
	work := func(ctx context.Context) (model.Replay, error) { return d.API.ReplayStrategy(ctx, s) }
	return ui.Ask(d.Env, work, func(replay model.Replay) tea.Cmd {
		d.confirmStrategy(s, replay, back, saved)
		return nil
	})
}

// confirmStrategy shows a replay, and then saves or goes back, with the refusal if there is one.
func (d *desk) confirmStrategy(s model.Strategy, replay model.Replay, back func(error), saved func(model.Strategy)) {
	lines := []string{s.Path() + " " + model.Quote(s.Pattern) + ": " + display.Strategy(s.StrategySpec), "", replayWords(replay, 3, 56)}
	for _, warning := range replay.Warnings[:min(len(replay.Warnings), 2)] {
		lines = append(lines, "! "+warning.Message)
	}
	text := strings.Join(lines, "\n")
	store := d.API.UpdateStrategy
	if s.StrategyID == 0 {
		store = d.API.AddStrategy
	}
	save := widget.Choice{Label: lang.T("Save"), Run: func() tea.Cmd {
		return ui.Call(d.Env, ui.Limited(func(ctx context.Context) (model.Strategy, error) { return store(ctx, s) }), func(s model.Strategy, err error) tea.Cmd {
			if err != nil {
				back(err)
				return nil
			}
			saved(s)
			return d.Done(savedWords(s))
		})
	}}
	change := widget.Choice{Label: lang.T("Go back"), Run: func() tea.Cmd { back(nil); return nil }}
	question := widget.NewQuestion(d.Env, lang.T("Replay"), text, save, change)
	question.Dismissed = change
	d.Show(question)
}

func savedWords(s model.Strategy) string {
	return lang.F("Saved version %d of strategy %d.", s.Version, s.StrategyID)
}
