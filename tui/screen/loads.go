package screen

import (
	"cmp"
	"context"
	"path"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// loads answers "is the data in, and what was left out?".
type loads struct {
	*widget.List[model.Load]
	desk *desk
}

func newLoads(d *desk) *loads {
	return &loads{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.Load]{
		Title: lang.T("Loads"), ID: func(load model.Load) string { return string(load.Name) }, HasFaults: true,
		Empty: lang.F("No loads. Add a [loads.NAME] section to the server's config, and press %s to reload it.", keys.Reload.Label),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Load], error) {
			return d.API.Loads(ctx, model.LoadFilter{Search: query.Search, Faults: query.Faults})
		},
		Summary: func(doc *widget.Doc, load model.Load) string {
			d.describeLoad(doc, load)
			return string(load.Name)
		},
		Columns: []widget.Column[model.Load]{
			{Title: lang.T("NAME"), Names: true, Width: 10, Grow: 1, Cell: func(load model.Load) widget.Span { return widget.Plain(string(load.Name)) }},
			{Title: lang.T("MODE"), Width: 7, Cell: func(load model.Load) widget.Span { return widget.Faint(loadMode(load.Mode)) }},
			{Title: lang.T("FROM → TO"), Width: 16, Grow: 2, Cell: func(load model.Load) widget.Span {
				return widget.Plain(path.Base(load.From) + " → " + path.Base(load.To))
			}},
			{Title: lang.T("STATE"), Width: 17, Cell: d.loadState},
			{Title: lang.T("WRITTEN"), Width: 9, Right: true, Cell: func(load model.Load) widget.Span { return widget.Plain(display.Count(load.Latest().Counts.Written)) }},
			{Title: lang.T("NEXT"), Width: 9, Extra: true, Cell: func(load model.Load) widget.Span { return widget.Faint(d.nextLoad(load)) }},
		},
	})}
}

func loadMode(mode model.LoadMode) string {
	return map[model.LoadMode]string{model.LoadFull: lang.T("full"), model.LoadPartial: lang.T("partial"), model.LoadLive: lang.T("live")}[mode]
}

func (d *desk) nextLoad(load model.Load) string {
	return unless(load.NextRun.IsZero(), lang.F("in %s", display.Age(max(load.NextRun.Sub(d.Now), 0))))
}

func runSpan(run model.LoadRun, text string) widget.Span {
	switch {
	case run.Status == model.LoadFailed:
		return widget.Styled(theme.Bad, text)
	case run.Counts.TotalDropped() > 0:
		return widget.Styled(theme.Warning, text)
	case run.Status == model.LoadSucceeded:
		return widget.Styled(theme.Good, text)
	}
	return widget.Plain(text)
}

func (d *desk) loadState(load model.Load) widget.Span {
	if load.Paused {
		return widget.Styled(theme.Warning, display.LoadState(load, d.Now))
	}
	return runSpan(load.Latest(), display.LoadState(load, d.Now))
}

func (d *desk) describeLoad(doc *widget.Doc, load model.Load) {
	latest := load.Latest()
	doc.Field(lang.T("Held"), widget.Styled(theme.Warning, load.Hold))
	doc.Field(lang.T("Counts"), widget.Plain(unless(latest.Attempt == 0, display.LoadCounts(latest))))
	doc.Field(lang.T("Remark"), runSpan(latest, latest.Remark))
	if len(latest.Faults) > 0 {
		doc.Field(lang.T("Bad lines"), widget.Styled(theme.Warning, display.LoadFault(latest.Faults[0])))
	}
	doc.Field(lang.T("When"), widget.Plain(load.When+unless(load.NextRun.IsZero(), ", "+d.nextLoad(load))))
	doc.Field(lang.T("Watermark"), widget.Plain(load.Watermark))
	doc.Field(lang.T("Goes"), widget.Plain(load.From+" → "+load.To))
}

func isLoading(load model.Load) bool { return load.Latest().Status == model.LoadRunning }

func (l *loads) Follows(change model.Change) bool { return change.Kind == model.ChangeLoad }

// Polls keeps the counts up, which grow unannounced.
func (l *loads) Polls() bool { return len(l.Rows()) == 0 || slices.ContainsFunc(l.Rows(), isLoading) }

func (l *loads) Actions() []ui.Action {
	d := l.desk
	load, ok := l.Current()
	open := action(keys.Open, "", func() tea.Cmd { return d.Open(newLoadDetail(d, load)) })
	return append(barred(unless(ok, lang.T("there is no load under the cursor")), append([]ui.Action{open}, d.loadActions(load)...)...), l.List.Actions()...)
}

func (d *desk) loadActions(load model.Load) []ui.Action {
	latest := load.Latest()
	do := func(outcome string, call func(context.Context, model.LoadName) (model.Load, error)) func() tea.Cmd {
		return func() tea.Cmd {
			return ui.Act(d.Env, func(ctx context.Context) (string, error) {
				_, err := call(ctx, load.Name)
				return outcome, err
			})
		}
	}
	confirmed := func(word, question string, run func() tea.Cmd) func() tea.Cmd {
		return func() tea.Cmd {
			d.confirm(word, question, run)
			return nil
		}
	}
	queued, paused := lang.F("Queued the load %s.", load.Name), unless(!load.Paused, lang.T("the load is paused"))
	_, retries := latest.Status.After(model.EventRetried)
	pause := ui.Action{Key: keys.Pause, Help: lang.T("pause or resume the load"), Run: do(lang.F("Paused the load %s.", load.Name), d.API.PauseLoad)}
	if load.Paused {
		pause.Word, pause.Run = lang.T("resume"), do(lang.F("Resumed the load %s.", load.Name), d.API.ResumeLoad)
	}
	return []ui.Action{
		{
			Key: keys.Generate, Word: lang.T("run"), Help: lang.T("queue a new run of the load"),
			Why: cmp.Or(paused, unless(latest.Status != model.LoadQueued && !isLoading(load), lang.T("the load is under way"))),
			Run: confirmed(lang.T("Run"), lang.F("Run the load %s, from %s to %s?", load.Name, load.From, load.To),
				do(queued, func(ctx context.Context, name model.LoadName) (model.Load, error) {
					return d.API.RunLoad(ctx, model.RunLoad{Name: name})
				})),
		},
		pause,
		{
			Key: keys.Retry, Help: lang.T("let the run go on from its checkpoint"), Run: do(queued, d.API.RetryLoad),
			Why: cmp.Or(paused, unless(retries, lang.T("its latest run has neither failed nor been cancelled"))),
		},
		{
			Key: keys.Cancel, Help: lang.T("end the run; what it has written stays"), Why: unless(latest.Open(), lang.T("the load is not under way")),
			Run: confirmed(lang.T("End the run"), lang.F("End the run of %s? The %s rows that it has written stay.", load.Name, display.Count(latest.Counts.Written)),
				do(lang.F("Ended the run of %s.", load.Name), d.API.CancelLoad)),
		},
	}
}
