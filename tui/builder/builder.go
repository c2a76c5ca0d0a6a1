// Package builder is the screen on which a rule is built from lists, with its counts live, and the
// screens of a rule's preview and of the differences between two rules. Package draft holds the rule itself.
package builder

import (
	"cmp"
	"context"
	"errors"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/ui"
)

type builder struct {
	*ui.Env
	// id is 0 for a new rule. version is the one that the draft succeeds, and stored its content.
	id      model.RuleID
	version int
	stored  model.RuleSpec
	saved   func(model.Rule)
	saving  bool

	draft *draft.Draft
	past  []*draft.Draft
	// unread is JSON from the editor that could not be read, kept for the next try.
	unread []byte
	// refusal is why the draft as it stands was not saved.
	refusal error

	// crowd is set if the draft is an audience's condition, and no rule.
	crowd *crowd

	catalog *catalog
	counter *counter
	// latest is the rule as the server has it now.
	latest *ui.Loader[model.Rule]

	rows                []row
	marked              []*draft.Node
	cursor, top, height int
}

// Open shows the builder on content, which will be saved as the version after latest.
// With a zero latest it starts a new rule. saved follows a successful save.
func Open(env *ui.Env, latest model.Rule, content model.RuleSpec, saved func(model.Rule)) tea.Cmd {
	stored, err := draft.Open(latest.RuleSpec)
	if err != nil {
		return env.Fail(err)
	}
	b := &builder{Env: env, id: latest.RuleID, version: latest.Version, stored: stored.Spec(), saved: saved, counter: &counter{env: env}}
	if b.draft, err = draft.Open(content); err != nil {
		return env.Fail(err)
	}
	b.catalog, b.latest = newCatalog(env, b.learnt), ui.NewLoader(env, b.readLatest, nil)
	b.layOut()
	b.toSelection()
	return tea.Batch(env.Open(b), b.recount())
}

// learnt follows news of the sources. A new rule starts with the choice of one.
func (b *builder) learnt(first bool) tea.Cmd {
	b.layOut()
	switch sources := b.catalog.sources(); {
	case !first || b.draft.Keys.QuotaCode != "" || len(sources) == 0:
		return nil
	case len(sources) == 1:
		b.stored.QuotaCode, b.draft.Keys.QuotaCode = sources[0].QuotaCode, sources[0].QuotaCode
		b.layOut()
		return nil
	}
	return b.askSource()
}

func (b *builder) Title() string {
	if b.id == 0 {
		return cmp.Or(b.draft.Keys.RuleName, lang.T("New rule"))
	}
	return lang.F("Edit %s", b.draft.Keys.RuleName)
}

func (b *builder) changed() bool { return !draft.Same(b.draft.Spec(), b.stored) }

// try makes an edit that can be undone, and puts the cursor on the node that it gives, if any.
func (b *builder) try(edit func() (*draft.Node, error)) (tea.Cmd, error) {
	before := b.draft.Clone()
	focus, err := edit()
	if err != nil {
		return nil, err
	}
	if !draft.Same(before.Spec(), b.draft.Spec()) {
		b.past = append(b.past, before)
	}
	cmd := b.settle()
	if at := slices.IndexFunc(b.rows, func(r row) bool { return r.node == focus }); focus != nil && at >= 0 {
		b.cursor = at
	}
	return cmd, nil
}

// change is try for an edit that cannot fail and leaves the cursor be.
func (b *builder) change(edit func()) tea.Cmd {
	cmd, _ := b.try(func() (*draft.Node, error) { edit(); return nil, nil })
	return cmd
}

func (b *builder) undo() tea.Cmd {
	last := len(b.past) - 1
	b.draft, b.past = b.past[last], b.past[:last]
	return b.settle()
}

func (b *builder) settle() tea.Cmd {
	b.marked, b.refusal = nil, nil
	b.layOut()
	if b.crowd != nil {
		return tea.Batch(b.recount(), b.crowd.chart.Restart())
	}
	return b.recount()
}

// recount asks for a preview, unless the one at hand or under way is of the same selection.
func (b *builder) recount() tea.Cmd {
	selection := b.draft.Selection()
	if b.draft.Empty() {
		b.counter.reset()
		return nil
	}
	if asked := b.counter.request.Rule; asked != nil && draft.Same(asked.RuleSpec, selection) {
		return nil
	}
	wait := debounce
	if b.crowd != nil {
		wait = keyPause
	}
	return b.counter.ask(model.PreviewRequest{Rule: &model.Rule{RuleSpec: selection}}, wait)
}

// fault gives the refusal of the draft, and the row that it names or -1.
func (b *builder) fault() (*model.Error, int) {
	refusal, ok := errors.AsType[*model.Error](cmp.Or(b.refusal, b.counter.err))
	if !ok {
		return nil, -1
	}
	return refusal, rowAt(b.rows, refusal)
}

func (b *builder) Follows(change model.Change) bool {
	return change.Kind == model.ChangeRule && change.RuleID == b.id
}

func (b *builder) Refresh() tea.Cmd {
	if b.id == 0 {
		return b.catalog.refresh()
	}
	return tea.Batch(b.catalog.refresh(), b.latest.Refresh())
}

func (b *builder) readLatest() ui.Work[model.Rule] {
	api, id := b.API, b.id
	return func(ctx context.Context) (model.Rule, error) { return api.Rule(ctx, id, 0) }
}
