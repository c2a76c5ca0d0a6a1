package screen

import (
	"context"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// ruleHistory lists a rule's versions, and shows what each changed.
type ruleHistory struct {
	desk     *desk
	id       model.RuleID
	versions *ui.Loader[model.List[model.Rule]]
	table    widget.Table[model.Rule]
	// base, if set, is the version that the others are compared with.
	base *model.Rule
	// diff is kept for the pair of versions that compared names, since every frame draws it.
	diff     []display.DiffLine
	compared string
}

func newRuleHistory(d *desk, id model.RuleID) *ruleHistory {
	h := &ruleHistory{desk: d, id: id}
	fetch := func(ctx context.Context) (model.List[model.Rule], error) {
		return d.API.RuleVersions(ctx, id, model.Page{Limit: model.MaxPageSize})
	}
	h.versions = ui.NewLoader(d.Env, func() ui.Work[model.List[model.Rule]] { return fetch }, func() tea.Cmd {
		h.table.Set(h.versions.Value.Items)
		return nil
	})
	h.table.ID = func(rule model.Rule) string { return strconv.Itoa(rule.Version) }
	h.table.Columns = []widget.Column[model.Rule]{
		{Title: lang.T("VER"), Width: 5, Right: true, Cell: func(rule model.Rule) widget.Span {
			return widget.Plain(unless(h.base == nil || h.base.Version != rule.Version, "*") + strconv.Itoa(rule.Version))
		}},
		{Title: lang.T("SAVED"), Width: 19, Cell: func(rule model.Rule) widget.Span { return widget.Plain(d.Clock(rule.UpdatedAt)) }},
		{Title: lang.T("BY"), Width: 10, Cell: func(rule model.Rule) widget.Span { return widget.Plain(rule.UpdatedBy) }},
		{Title: lang.T("SELECTS"), Width: 10, Grow: 1, Cell: func(rule model.Rule) widget.Span { return widget.Faint(strings.ReplaceAll(rule.Words, "\n", " ")) }},
	}
	return h
}

func (h *ruleHistory) Title() string    { return lang.T("History") }
func (h *ruleHistory) Refresh() tea.Cmd { return h.versions.Refresh() }

func (h *ruleHistory) Follows(change model.Change) bool {
	return change.Kind == model.ChangeRule && change.RuleID == h.id
}

// pair gives the two versions to compare, the older first. The oldest version is compared with nothing.
func (h *ruleHistory) pair() (title string, before, after model.Rule) {
	after, _ = h.table.Current()
	rows := h.table.Rows()
	if h.base != nil && h.base.Version != after.Version {
		before = *h.base
	} else if at := slices.IndexFunc(rows, func(rule model.Rule) bool { return rule.Version < after.Version }); at >= 0 {
		before = rows[at]
	} else {
		return lang.F("Version %d", after.Version), before, after
	}
	if before.Version > after.Version {
		before, after = after, before
	}
	return lang.F("Version %d → %d", before.Version, after.Version), before, after
}

func (h *ruleHistory) Actions() []ui.Action {
	d := h.desk
	rule, ok := h.table.Current()
	return slices.Concat(barred(unless(ok, lang.T("there is no version under the cursor")),
		ui.Action{Key: keys.Open, Word: lang.T("in full"), Help: lang.T("show all that the version changed"), Run: func() tea.Cmd {
			title, before, after := h.pair()
			return d.Open(builder.Differences(title, changes(before, after)))
		}},
		ui.Action{Key: keys.Mark, Word: lang.T("compare with this"), Help: lang.T("compare the other versions with this one, or stop"), Run: func() tea.Cmd {
			if h.base != nil && h.base.Version == rule.Version {
				h.base = nil
			} else {
				h.base = &rule
			}
			return nil
		}},
		d.previewAction(rule),
		ui.Action{Key: keys.Edit, Word: lang.T("edit from this"), Help: lang.T("edit the rule, starting from this version"), Run: func() tea.Cmd {
			return builder.Open(d.Env, h.table.Rows()[0], rule.RuleSpec, func(model.Rule) {})
		}},
	), h.table.Moves())
}

func (h *ruleHistory) Click(window []string, x, y int) (tea.Cmd, bool) {
	return h.table.Click(window, x, y)
}

func (h *ruleHistory) View(width, height int) []string {
	rows := h.table.Rows()
	if len(rows) == 0 {
		return widget.Box(h.Title(), widget.Span{}, widget.Pending(h.versions.Err, widget.Inner(width)), width, height)
	}
	title, before, after := h.pair()
	if h.compared != title {
		h.compared, h.diff = title, changes(before, after)
	}
	above := min(len(rows)+3, max(height/3, 5))
	room := height - above - 2
	doc := widget.Doc{Width: widget.Inner(width)}
	builder.DescribeDiff(&doc, h.diff)
	more := widget.Styled(theme.Warning, unless(len(doc.Lines) <= room, lang.F("%s shows the rest", keys.Open.Label)))
	note := widget.Faint(unless(h.versions.Value.Next == "", lang.F("the latest %s", display.Count(int64(len(rows))))))
	return slices.Concat(
		widget.Box(lang.F("History of %s", model.Quote(rows[0].RuleName)), note, h.table.View(doc.Width, above-2), width, above),
		widget.Box(title, more, doc.Lines, width, height-above))
}

// changes gives the whole of a version that has none before it.
func changes(before, after model.Rule) (lines []display.DiffLine) {
	if before.Version > 0 {
		return display.RuleDiff(before.RuleSpec, after.RuleSpec)
	}
	for line := range strings.SplitSeq(strings.TrimSpace(display.RuleJSON(after.RuleSpec)), "\n") {
		lines = append(lines, display.DiffLine{Change: display.Same, Text: line})
	}
	return lines
}
