package screen

import (
	"context"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

func scopeInput(name, label, proposed string) widget.Field {
	return widget.Field{Name: name, Label: label, Proposed: proposed, Hint: lang.T("line/bizType/channel; * for any")}
}

func (d *desk) askDiff(from model.Scope) tea.Cmd {
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.StrategyDiff]{
		Title:  lang.T("Compare strategies"),
		Fields: []widget.Field{scopeInput("otherLine", lang.T("Against"), ""), scopeInput("line", lang.T("These"), from.Path())},
		Submit: func(values map[string]string) ui.Work[model.StrategyDiff] {
			request := display.ParseChosen(values["line"]).Against(display.ParseChosen(values["otherLine"]))
			return ui.Limited(func(ctx context.Context) (model.StrategyDiff, error) { return d.API.DiffStrategies(ctx, request) })
		},
		Next: func(diff model.StrategyDiff, _ func(error)) tea.Cmd {
			return d.Open(widget.NewPage(lang.T("Compare strategies"), func(doc *widget.Doc) { describeDiff(doc, diff) }))
		},
	}))
	return nil
}

func describeDiff(doc *widget.Doc, diff model.StrategyDiff) {
	third := doc.Width/3 - 1
	add := func(style lipgloss.Style, pattern, left, mark, right string) {
		cell := func(text string) string { return widget.Fit(widget.Line(widget.Styled(style, text)), third-1) + " " }
		doc.Lines = append(doc.Lines, cell(pattern)+cell(left)+widget.Line(widget.Styled(style, mark+" "))+cell(right))
	}
	add(theme.Heading, lang.T("PATTERN"), display.Chosen(diff.Left), " ", display.Chosen(diff.Right))
	for _, row := range diff.Rows {
		pattern, left, right := display.DiffSides(diff, row)
		add(map[bool]lipgloss.Style{true: theme.Faint, false: theme.Warning}[row.Same], pattern, left, display.DiffMark(row), right)
	}
}

// askCopy copies one strategy, or all of a scope, once the dry run has been seen.
func (d *desk) askCopy(s model.Strategy) tea.Cmd {
	type planned struct {
		batch   model.StrategyBatch
		changes model.StrategyChanges
	}
	from := scopeInput("from.line", lang.T("These"), strategyID(s))
	from.Hint = lang.T("a strategy's id, or line/bizType/channel for all there")
	d.Show(widget.NewForm(d.Env, widget.FormSpec[planned]{
		Title: lang.T("Copy strategies"), Fields: []widget.Field{scopeInput("copyTo", lang.T("Copy to"), ""), from},
		Submit: func(values map[string]string) ui.Work[planned] {
			batch := model.StrategyBatch{CopyTo: []model.Scope{display.ParseChosen(values["copyTo"])}, DryRun: true}
			if id, err := strconv.ParseInt(values[from.Name], 10, 64); err == nil {
				batch.StrategyIDs = []model.StrategyID{model.StrategyID(id)}
			} else {
				batch.From = new(display.ParseChosen(values[from.Name]))
			}
			return ui.Limited(func(ctx context.Context) (planned, error) {
				changes, err := d.API.BatchStrategies(ctx, batch)
				return planned{batch, changes}, err
			})
		},
		Next: func(plan planned, _ func(error)) tea.Cmd {
			d.confirmCopy(plan.batch, plan.changes)
			return nil
		},
	}))
	return nil
}

func (d *desk) confirmCopy(batch model.StrategyBatch, plan model.StrategyChanges) {
	lines := []string{lang.F("%d would be added or replaced, and %d are the same already.", len(plan.Changes), plan.Unchanged)}
	for _, change := range plan.Changes[:min(len(plan.Changes), 6)] {
		lines = append(lines, "• "+eventWords(change.Event)+" "+change.Strategy.Path()+" "+model.Shorten(change.Strategy.Pattern, 30))
	}
	batch.DryRun = false
	d.Show(widget.Confirm(d.Env, lang.T("Copy strategies"), strings.Join(lines, "\n"), lang.T("Save"), func() tea.Cmd {
		return ui.Act(d.Env, func(ctx context.Context) (string, error) {
			done, err := d.API.BatchStrategies(ctx, batch)
			return lang.F("Strategies copied: %d.", len(done.Changes)), err
		})
	}))
}
