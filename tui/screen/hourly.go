package screen

import (
	"context"
	"fmt"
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

// hourlyRuns lists the runs, under a line that says when the next one is.
type hourlyRuns struct {
	*widget.List[model.MessageRun]
	desk  *desk
	state *ui.Loader[model.Hourly]
}

func runTitle(run model.MessageRun) string { return lang.F("Run %d", run.RunID) }

func runState(run model.MessageRun) widget.Span {
	switch {
	case run.Fault != "":
		return widget.Styled(theme.Bad, display.RunState(run))
	case run.Remark != "":
		return widget.Styled(theme.Warning, display.RunState(run))
	}
	return widget.Plain(display.RunState(run))
}

func newHourlyRuns(d *desk) *hourlyRuns {
	type column = widget.Column[model.MessageRun]
	count := func(title string, extra bool, of func(model.MessageRun) int64) column {
		return column{Title: title, Width: 9, Right: true, Extra: extra, Cell: func(run model.MessageRun) widget.Span { return widget.Plain(display.Count(of(run))) }}
	}
	return &hourlyRuns{desk: d, state: ui.NewLoader(d.Env, func() ui.Work[model.Hourly] { return d.API.Hourly }, nil), List: widget.NewList(d.Env, widget.ListSpec[model.MessageRun]{
		Title: lang.T("Hourly runs"), HasFaults: true, NoSearch: true, ID: func(run model.MessageRun) string { return fmt.Sprint(run.RunID) },
		Empty: lang.F("There has been no run. With [messages] in the config one starts each hour, or press %s.", keys.Generate.Label),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.MessageRun], error) {
			return d.API.Runs(ctx, model.RunFilter{Page: query.Page, Faults: query.Faults})
		},
		Summary: func(doc *widget.Doc, run model.MessageRun) string {
			d.describeRunFault(doc, run)
			doc.Field(lang.T("Logins"), widget.Plain(display.MessagesAdded(run.Logins)))
			doc.Field(lang.T("Messages"), widget.Plain(display.Funnel(run.Counts)))
			describeReasons(doc, run.Reasons)
			return runTitle(run)
		},
		Columns: []column{
			{Title: "#", Width: 5, Right: true, Cell: func(run model.MessageRun) widget.Span { return widget.Faint(fmt.Sprint(run.RunID)) }},
			{Title: lang.T("HOUR"), Width: 11, Cell: func(run model.MessageRun) widget.Span {
				return widget.Plain(run.Due.In(d.Now.Location()).Format("01-02 15:04"))
			}},
			{Title: lang.T("STAGE"), Width: 20, Grow: 1, Cell: runState},
			count(lang.T("PENDING"), false, func(run model.MessageRun) int64 { return run.Counts.Read }),
			count(lang.T("PACKED"), true, func(run model.MessageRun) int64 { return run.Counts.Written }),
			count(lang.T("SKIPPED"), false, func(run model.MessageRun) int64 { return run.Outcomes.Skipped }),
			count(lang.T("DELIVERED"), false, func(run model.MessageRun) int64 { return run.Outcomes.Delivered }),
		},
	})}
}

func followsRuns(change model.Change) bool {
	return change.Kind == model.ChangeMessages || change.Kind == model.ChangePush
}

func (*hourlyRuns) Follows(change model.Change) bool { return followsRuns(change) }

// Polls is for the messages that arrive, which the feed does not announce.
func (h *hourlyRuns) Polls() bool      { return h.state.Value.Configured }
func (h *hourlyRuns) Refresh() tea.Cmd { return tea.Batch(h.state.Refresh(), h.List.Refresh()) }

func (h *hourlyRuns) View(width, height int) []string {
	state, line := h.state.Value, ""
	if h.state.Loaded {
		next := widget.Plain(" " + display.Hourly(state, h.desk.Clock(state.Next)))
		if state.Paused || state.Waiting {
			next.Style = theme.Warning
		}
		line = widget.Line(next, widget.Faint(" · "+lang.F("pending messages: %s, before adding up", display.Count(int64(state.Pending)))))
	}
	return append([]string{widget.Fit(line, width)}, h.List.View(width, height-1)...)
}

func (h *hourlyRuns) Actions() []ui.Action {
	d, state := h.desk, h.state.Value
	run, ok := h.Current()
	open := action(keys.Open, "", func() tea.Cmd { return d.Open(newRunDetail(d, run)) })
	return slices.Concat(
		barred(unless(ok, lang.T("there is no run under the cursor")), append([]ui.Action{open}, d.runActions(run)...)...),
		[]ui.Action{
			explained(lang.T("run now"), lang.T("start a run now; people are contacted"), ui.Do(keys.Generate, func() {
				text := lang.F("Start a run now? It sends what the policy allows of %s.", plural(state.Pending, "message", "messages"))
				d.confirmAct(lang.T("Run now"), text, func(ctx context.Context) (string, error) {
					_, err := d.API.RunNow(ctx)
					return lang.T("The run has started."), err
				})
			})),
			explained(unless(!state.Paused, lang.T("resume")), lang.T("pause or resume the hourly runs"), action(keys.Pause, "", func() tea.Cmd { return d.pauseHourly(state) })),
		}, h.List.Actions(),
	)
}

func (d *desk) pauseHourly(state model.Hourly) tea.Cmd {
	outcome := lang.T("No run starts until they are resumed.")
	if state.Paused {
		outcome = lang.T("Runs go on from the next hour.")
	}
	work := func(ctx context.Context) (string, error) {
		_, err := d.API.PauseHourly(ctx, !state.Paused)
		return outcome, err
	}
	if state.Hold == "" {
		return ui.Act(d.Env, work)
	}
	d.confirmAct(lang.T("Resume the runs"), state.Hold, work)
	return nil
}

// runActions lead to what left each stage.
func (d *desk) runActions(run model.MessageRun) []ui.Action {
	unpushed := unless(run.PushID != 0, lang.T("the run has pushed nobody"))
	return []ui.Action{
		explained(lang.T("left out"), lang.T("list the messages that the run left out of its package"), action(keys.Outcome, unless(run.Counts.TotalDropped() > 0, lang.T("the run has left no message out")), func() tea.Cmd {
			return d.Open(newRunDropped(d, run, ""))
		})),
		helped(lang.T("list the people whom the run pushed, each with an outcome"), action(keys.People, unpushed, func() tea.Cmd {
			return d.withPush(run.PushID, func(push model.Push) tea.Cmd { return d.Open(newPushPeople(d, push)) })
		})),
		explained(lang.T("rerun"), lang.T("try the failed stage again"), action(keys.Retry, unless(run.Fault != "", lang.T("no stage of the run has failed")), func() tea.Cmd {
			return ui.Act(d.Env, func(ctx context.Context) (string, error) {
				_, err := d.API.Rerun(ctx, run.RunID)
				return lang.T("The stage is tried again."), err
			})
		})),
		explained(lang.T("its push"), lang.T("go to the run's push"), action(keys.ToPushes, unpushed, func() tea.Cmd { return d.openPushByID(run.PushID) })),
		explained(lang.T("package"), lang.T("go to its package"), action(keys.ToRuns, unless(run.PackageCode != "", lang.T("the run has no package")), func() tea.Cmd {
			return d.Open(newPackageDetail(d, model.Package{PackageCode: run.PackageCode, PackageName: string(run.PackageCode)}))
		})),
	}
}

func (d *desk) describeRunFault(doc *widget.Doc, run model.MessageRun) {
	doc.Field(lang.T("Cause"), widget.Styled(theme.Bad, run.Fault))
	doc.Field(lang.T("Next try"), widget.Plain(unless(run.RetryAt.IsZero(), d.Clock(run.RetryAt))))
	doc.Field(lang.T("Note"), widget.Styled(theme.Warning, run.Remark))
}
