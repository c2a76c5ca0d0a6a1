package tui

import (
	"cmp"
	"slices"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
)

// typed splits letters that arrived together, as they do over a slow line, into presses of their own.
func (r *root) typed(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste || msg.Alt {
		return r.press(msg)
	}
	var cmds []tea.Cmd
	for _, letter := range msg.Runes {
		cmds = append(cmds, r.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{letter}}))
	}
	return tea.Batch(cmds...)
}

func (r *root) press(press tea.KeyMsg) tea.Cmd {
	if keys.Interrupt.Matches(press) {
		return tea.Quit
	}
	r.outcome = outcome{}
	if dialog := r.dialog(); dialog != nil {
		return dialog.Press(press)
	}
	if digit, err := strconv.Atoi(press.String()); err == nil && digit >= 1 && digit <= len(r.tabs) {
		return r.switchTo(digit - 1)
	}
	for _, action := range r.screenActions() {
		if action.Key.Matches(press) {
			return r.run(action)
		}
	}
	for _, key := range keys.All {
		if key.Matches(press) {
			return r.runKey(key)
		}
	}
	return nil
}

func (r *root) run(action ui.Action) tea.Cmd {
	if action.Why != "" {
		r.Warn(lang.F("%s (%s) does not apply: %s", action.Key.Label, word(action), action.Why))
		return nil
	}
	return action.Run()
}

func word(action ui.Action) string { return cmp.Or(action.Word, lang.T(action.Key.Word)) }

func helpText(action ui.Action) string { return cmp.Or(action.Help, lang.T(action.Key.Help)) }

// screenActions gives the top screen's keys, each once, with those barred that this console may not use.
func (r *root) screenActions() []ui.Action {
	offered := r.top().Actions()
	if len(r.stack) > 1 {
		offered = append(offered, ui.Action{Key: keys.Back, Run: r.back})
	}
	actions := onceEach(offered)
	for i, action := range actions {
		actions[i].Why = cmp.Or(r.env.Bars(action.Key), action.Why)
	}
	// The way out leads the footer, so that a narrow one never drops it.
	if at := slices.IndexFunc(actions, func(action ui.Action) bool { return action.Key == keys.Back }); at > 0 {
		actions = slices.Concat(actions[at:at+1], actions[:at], actions[at+1:])
	}
	return actions
}

// onceEach keeps the first action of each key.
func onceEach(offered []ui.Action) (actions []ui.Action) {
	for _, action := range offered {
		if !slices.ContainsFunc(actions, func(earlier ui.Action) bool { return earlier.Key == action.Key }) {
			actions = append(actions, action)
		}
	}
	return actions
}

func (r *root) frameActions() []ui.Action {
	return []ui.Action{
		{Key: keys.NextTab, Run: func() tea.Cmd { return r.switchTo(r.tab() + 1) }},
		{Key: keys.PrevTab, Run: func() tea.Cmd { return r.switchTo(r.tab() - 1) }},
		ui.Do(keys.Jump, r.jump),
		{Key: keys.Refresh, Run: r.top().Refresh},
		{Key: keys.Reload, Why: r.env.Bars(keys.Reload), Run: func() tea.Cmd { r.askReload(); return nil }},
		{Key: keys.Help, Run: r.toggleHelp},
		{Key: keys.Quit, Run: func() tea.Cmd { return leaving(r.stack, func() tea.Cmd { return tea.Quit }) }},
	}
}

func (r *root) runKey(key *keys.Key) tea.Cmd {
	for _, action := range slices.Concat(r.screenActions(), r.frameActions()) {
		if action.Key == key {
			return r.run(action)
		}
	}
	if key == keys.Back || key.Moves {
		return nil
	}
	return r.run(ui.Action{Key: key, Why: lang.F("this screen has no use for it; %s lists its keys", keys.Help.Label)})
}

func (r *root) toggleHelp() tea.Cmd {
	if _, open := r.top().(*help); open {
		return r.back()
	}
	own := r.screenActions()
	// A screen's own use of a key replaces the frame's.
	all := onceEach(slices.Concat(own, r.frameActions(), []ui.Action{{Key: keys.Interrupt}}))
	return r.Open(&help{about: r.top().Title(), own: own, everywhere: all[len(own):]})
}
