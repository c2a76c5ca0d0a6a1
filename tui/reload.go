package tui

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

func (r *root) askReload() {
	api := r.env.API
	reload := ui.Limited(func(ctx context.Context) (string, error) {
		reloaded, err := api.Reload(ctx)
		if len(reloaded.NeedRestart) > 0 {
			return lang.F("Reloaded, but these keys change only at a restart: %s.", strings.Join(reloaded.NeedRestart, ", ")), err
		}
		return lang.T("Reloaded the config."), err
	})
	text := lang.T("Make the server read its sources, exclusion lists, channels and tokens again? Running picks and pushes go on.")
	r.Show(widget.Confirm(r.env, lang.T("Reload"), text, lang.T("Reload"), func() tea.Cmd {
		return ui.Call(r.env, reload, func(outcome string, err error) tea.Cmd { return tea.Batch(r.env.Report(outcome, err), r.rejoin()) })
	}))
}

// rejoin reads the caller's role and the channels again, since a reload changes them with no event.
func (r *root) rejoin() tea.Cmd {
	api := r.env.API
	read := func(ctx context.Context) (ui.Session, error) { return ui.ReadSession(ctx, api) }
	return ui.Call(r.env, read, func(session ui.Session, err error) tea.Cmd {
		if err == nil { // The link tells of a server that is away.
			r.env.Caller, r.env.Channels = session.Caller, session.Channels
		}
		return nil
	})
}
