package builder

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

func when(applies bool, key *keys.Key, otherwise string, run func() tea.Cmd) ui.Action {
	if applies {
		otherwise = ""
	}
	return ui.Action{Key: key, Why: otherwise, Run: run}
}

func worded(word string, action ui.Action) ui.Action {
	action.Word = word
	return action
}

func countAgain(action ui.Action) ui.Action {
	action.Word, action.Help = lang.T("count again"), lang.T("count the people again")
	return action
}

func (b *builder) Actions() []ui.Action {
	r := b.rows[b.cursor]
	return slices.Concat(
		[]ui.Action{
			{Key: keys.Open, Word: r.word, Help: lang.T("change the row, or on a + row add one"), Run: r.enter},
			when(!b.saving, keys.Save, lang.T("it is being saved"), b.save),
			when(len(b.past) > 0, keys.Undo, lang.T("nothing was changed"), b.undo),
			when(!b.draft.Empty(), keys.Preview, lang.T("add a condition first"), b.openPreview),
			{Key: keys.Edit, Word: "JSON", Help: lang.T("edit the rule's JSON in $EDITOR"), Run: b.editJSON},
		},
		b.rowActions(r),
		b.moveActions(),
	)
}

func (b *builder) moveActions() []ui.Action {
	actions := widget.Moves(b.height, len(b.rows), func(by int) { b.cursor = max(0, min(b.cursor+by, len(b.rows)-1)) })
	if len(b.marked) > 0 {
		actions = append(actions, worded(lang.T("unmark"), ui.Do(keys.Back, func() { b.marked = nil })))
	}
	return actions
}

// rowActions gives the keys that reshape the rule at a row.
func (b *builder) rowActions(r row) []ui.Action {
	parent, add := b.draft.Parent(r.node), r.enter
	if r.word != lang.T("add") {
		add = func() tea.Cmd { return b.add(r.holder) }
	}
	return slices.Concat([]ui.Action{
		when(r.holder != nil, keys.Add, lang.T("move to a condition, a group or an element to add beside it"), add),
		when(parent != nil || r.clear != nil || len(b.marked) > 0, keys.Remove, lang.T("this row has nothing to remove"), func() tea.Cmd { return b.remove(r) }),
	}, b.shapeActions(r, parent), b.orderActions(r, parent))
}

// edit runs an edit by key, and says so if it is refused.
func (b *builder) edit(edit func() (*draft.Node, error)) func() tea.Cmd {
	return func() tea.Cmd {
		cmd, err := b.try(edit)
		if err != nil {
			b.Warn(err.Error())
		}
		return cmd
	}
}

// unbracketable says why the cursor's row cannot be marked or bracketed.
func (b *builder) unbracketable() string {
	if b.draft.Select.Kind == draft.Group {
		return lang.T("brackets are for the conditions under Select; move to one of those")
	}
	return lang.T("brackets are for the conditions of a nested rule; change the Form to get one")
}

func (b *builder) shapeActions(r row, parent *draft.Node) []ui.Action {
	inTree := parent != nil && parent.Kind == draft.Group
	toggles := r.holder != nil && (r.holder.Kind == draft.Group || r.holder.Kind == draft.Element)
	target, word := r.holder, lang.T("and/or")
	if r.node != nil && r.node.Kind == draft.Element {
		target, toggles = r.node, true
	}
	if toggles && target.Kind == draft.Element {
		word = "UNION/INTER/DIFF"
	}
	return []ui.Action{
		when(inTree || len(b.marked) > 0, keys.Bracket, b.unbracketable(), b.edit(func() (*draft.Node, error) {
			if len(b.marked) > 0 {
				return b.draft.Bracket(b.marked...)
			}
			return b.draft.Join(r.node)
		})),
		when(inTree && (r.node.Kind == draft.Group || parent != b.draft.Select), keys.Unbracket, lang.T("the row is in no bracket"), b.edit(func() (*draft.Node, error) {
			b.draft.Unbracket(r.node)
			return r.node, nil
		})),
		worded(word, when(toggles, keys.Toggle, lang.T("move to a group or an element"), func() tea.Cmd { return b.change(target.Toggle) })),
	}
}

func (b *builder) orderActions(r row, parent *draft.Node) []ui.Action {
	move := func(key *keys.Key, by int) ui.Action {
		return when(parent != nil && (parent.Kind == draft.Group || parent.Kind == draft.Elements), key, lang.T("only elements and nested conditions have an order"),
			b.edit(func() (*draft.Node, error) {
				b.draft.Move(r.node, by)
				return r.node, nil
			}))
	}
	mark := when(parent != nil && parent.Kind == draft.Group, keys.Mark, b.unbracketable(), func() tea.Cmd {
		if at := slices.Index(b.marked, r.node); at >= 0 {
			b.marked = slices.Delete(b.marked, at, at+1)
		} else {
			b.marked = append(b.marked, r.node)
		}
		b.cursor++
		return nil
	})
	mark.Help = lang.T("mark the row, to bracket or remove several at once")
	return []ui.Action{mark, move(keys.Raise, -1), move(keys.Lower, 1)}
}

// remove takes out the marked rows, or else r.
func (b *builder) remove(r row) tea.Cmd {
	return b.change(func() {
		switch {
		case len(b.marked) > 0:
			for _, node := range b.marked {
				b.draft.Remove(node)
			}
		case r.clear != nil:
			r.clear()
		default:
			b.draft.Remove(r.node)
		}
	})
}

// toSelection puts the cursor where work on the selection begins.
func (b *builder) toSelection() {
	b.cursor = slices.IndexFunc(b.rows, func(r row) bool { return r.node == b.draft.Select })
	if b.draft.Select.Kind != draft.Code {
		b.cursor++
	}
}

func (b *builder) openPreview() tea.Cmd {
	var retry tea.Cmd
	if b.counter.err != nil && model.CodeOf(b.counter.err) != model.CodeInvalid {
		retry = b.counter.again()
	}
	return tea.Batch(retry, b.Open(&preview{title: lang.T("Preview"), counter: b.counter}))
}
