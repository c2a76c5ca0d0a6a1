package builder

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// keyPause is all that a count of profiles waits for the next key, since it costs the server next to nothing.
const keyPause = 40 * time.Millisecond

// leastBars fit the smallest screen.
const leastBars = 8

// Publish offers to publish a condition, and calls done once that has happened.
type Publish func(condition json.RawMessage, done func()) tea.Cmd

// crowd is the builder on a condition over profiles, with a chart of who meets it.
type crowd struct {
	*builder
	publish Publish
	chart   *widget.TagChart
	// trial counts the condition as it would be with the value that is being typed.
	trial *counter
}

// OpenCrowd shows the builder on an audience's condition, which may be nil.
func OpenCrowd(env *ui.Env, title string, condition json.RawMessage, publish Publish) tea.Cmd {
	opened, err := draft.Open(model.RuleSpec{RuleName: title, QuotaCode: model.ProfileSource, ConditionType: model.ConditionUserDomain, RuleCondition: condition})
	if err != nil {
		return env.Fail(err)
	}
	b := &builder{Env: env, draft: opened, stored: opened.Spec()}
	c := &crowd{builder: b, publish: publish, trial: &counter{env: env}}
	b.crowd, b.counter, b.latest = c, &counter{env: env}, ui.NewLoader(env, b.readLatest, nil)
	b.counter.fetch, c.trial.fetch = c.countEach, c.countAll
	b.catalog = newCatalog(env, b.learnt)
	b.catalog.only = model.ProfileSource
	c.chart = widget.NewTagChart(env, func() model.BreakdownRequest {
		return model.BreakdownRequest{Crowd: model.Crowd{Condition: c.condition()}}
	})
	c.chart.Limit = leastBars
	b.layOut()
	b.toSelection()
	return tea.Batch(env.Open(c), b.recount())
}

func (c *crowd) condition() json.RawMessage {
	if c.draft.Empty() {
		return nil
	}
	return c.draft.Spec().RuleCondition
}

func (c *crowd) countAll(ctx context.Context, request model.PreviewRequest) (model.Preview, error) {
	counted, err := c.API.CountAudience(ctx, request.Rule.RuleCondition)
	return model.Preview{Count: counted.Count}, err
}

// countEach also counts who is left after each row of the outer group.
func (c *crowd) countEach(ctx context.Context, request model.PreviewRequest) (model.Preview, error) {
	const mostSteps = 20
	counts, err := c.countAll(ctx, request)
	var tree model.Domain
	if err != nil || json.Unmarshal(request.Rule.RuleCondition, &tree) != nil || len(tree.Conditions) > mostSteps {
		return counts, err
	}
	for i := 1; i < len(tree.Conditions); i++ {
		part, _ := json.Marshal(model.Domain{Logic: tree.Logic, Conditions: tree.Conditions[:i]}) // It has just been decoded.
		counted, err := c.API.CountAudience(ctx, part)
		if err != nil {
			return counts, err
		}
		counts.Steps = append(counts.Steps, model.Step{Kind: model.StepElement, Count: counted.Count})
	}
	counts.Steps = append(counts.Steps, model.Step{Kind: model.StepElement, Count: counts.Count})
	return counts, nil
}

// watch makes a dialog of values count the whole condition with the values under its cursor.
func (q *question) watch(spec *widget.SelectSpec, value func(items []json.RawMessage) json.RawMessage) {
	if q.crowd == nil {
		return
	}
	trial := q.crowd.trial
	trial.reset()
	spec.Note = trial.headline
	spec.Watch = func(values []string) tea.Cmd {
		if len(values) == 0 {
			trial.reset()
			return nil
		}
		node, kept := q.node, q.holder.Children
		node.Value, q.holder.Children = value(rawItems(values)), slices.Clone(kept)
		defer func() { q.holder.Children = kept }()
		_, _ = q.done(&node) // A group takes any condition.
		return trial.ask(model.PreviewRequest{Rule: &model.Rule{RuleSpec: q.draft.Spec()}}, keyPause)
	}
}

func (c *crowd) Follows(model.Change) bool { return false }
func (c *crowd) Refresh() tea.Cmd          { return tea.Batch(c.catalog.refresh(), c.chart.Refresh()) }

// Leaving asks nothing about a condition that was only tried out.
func (c *crowd) Leaving(leave func() tea.Cmd) tea.Cmd {
	if !c.changed() || c.draft.Empty() || c.Bars(keys.Save) != "" {
		return leave()
	}
	c.Show(widget.Confirm(c.Env, lang.T("Not published"), lang.T("The condition is not published, and goes when you leave."), lang.T("Discard"), leave))
	return nil
}

func (c *crowd) Actions() []ui.Action {
	r := c.rows[c.cursor]
	publish := when(!c.draft.Empty(), keys.Save, lang.T("add a condition first"), func() tea.Cmd {
		return c.publish(c.condition(), func() { c.Leave(c) })
	})
	publish.Help = lang.T("publish the condition as a live audience")
	return slices.Concat([]ui.Action{
		{Key: keys.Open, Word: r.word, Help: lang.T("change the row, or on a + row add one"), Run: r.enter},
		worded(lang.T("publish"), publish),
		c.chart.Action(),
		when(len(c.past) > 0, keys.Undo, lang.T("nothing was changed"), c.undo),
		countAgain(when(!c.draft.Empty(), keys.Preview, lang.T("add a condition first"), func() tea.Cmd {
			return tea.Batch(c.counter.again(), c.chart.Restart())
		})),
	}, c.rowActions(r), c.moveActions())
}

func (c *crowd) View(width, height int) []string {
	const chrome, leastChart = 4, 8
	if width >= widget.Wide {
		return widget.Beside(c.outline(width/2, height), width/2, c.result(width-width/2, height))
	}
	above := max(min(len(c.rows)+chrome, height-leastChart), height/3)
	return slices.Concat(c.outline(width, above), c.result(width, height-above))
}

func (c *crowd) result(width, height int) []string {
	doc := widget.Doc{Width: widget.Inner(width)}
	if offer := c.catalog.offer; !offer.Loaded && offer.Err == nil {
		doc.Lines = widget.Pending(nil, doc.Width)
	} else if c.counter.err != nil {
		doc.Text(theme.Warning, lang.F("No counts: %s", c.counter.err.Error()))
	} else {
		// The header, the rest, those without the tag and the next row of the condition each take a line.
		c.chart.Limit = max(min(height-2-4, model.DefaultBars), leastBars/2)
		c.chart.Draw(&doc, height-2)
	}
	return widget.Box(c.chart.Title(), c.counter.headline(), doc.Lines, width, height)
}
