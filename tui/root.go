package tui

import (
	"cmp"
	"context"
	"io"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/screen"
	"crowdpick/tui/ui"
)

// quietRefresh is how many seconds pass between readings of what changes with no event: health, and priority gained by waiting.
const quietRefresh = 15

// pollRefresh is the same for a ui.Poller.
const pollRefresh = 2

type second struct{}

// root routes keys and changes to the top screen or dialog, and draws the frame around them.
type root struct {
	env      *ui.Env
	link     *link
	terminal io.Writer
	tour     tour
	// demoConfig is the path of a demo's config, or empty.
	demoConfig string

	tabs    []ui.Screen
	stack   []ui.Screen
	dialogs []ui.Dialog
	outcome outcome
	// places are the screens without a tab that were opened by name.
	places []ui.Screen

	// lost says why the server is away, and lostAt since when.
	lost   error
	lostAt time.Time

	width, height, seconds int
}

func newRoot(ctx context.Context, api *client.Client, session ui.Session, options Options, terminal io.Writer) *root {
	lang.Use(cmp.Or(options.Language, session.Language))
	r := &root{link: openLink(ctx, api), terminal: terminal, tour: tour{scenes: options.Tour, steers: true}, demoConfig: options.DemoConfig}
	r.env = ui.NewEnv(ctx, api, r)
	r.env.ReadOnly = options.ReadOnly
	r.env.Join(session)
	r.tabs = screen.Tabs(r.env)
	r.stack = []ui.Screen{r.tabs[0]}
	return r
}

func (r *root) stop() {
	r.link.stop()
	r.env.Stop()
}

func (r *root) Init() tea.Cmd {
	return tea.Batch(r.top().Refresh(), r.link.listen, r.tour.listen(), r.nextSecond())
}

func (r *root) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	r.env.Tick()
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		r.width, r.height = msg.Width, msg.Height
	case tea.KeyMsg:
		r.tour.yield()
		return r, r.typed(msg)
	case tea.MouseMsg:
		return r, r.point(msg)
	case ui.Reply:
		return r, tea.Batch(msg(), r.enterScene())
	case Scene:
		return r, tea.Batch(r.play(msg), r.tour.listen())
	case []news:
		return r, tea.Batch(r.hear(msg), r.link.listen)
	case second:
		every := quietRefresh
		if poller, ok := r.top().(ui.Poller); ok && poller.Polls() {
			every = pollRefresh
		}
		cmds := []tea.Cmd{r.nextSecond()}
		if r.seconds++; r.seconds%every == 0 && r.lost == nil {
			cmds = append(cmds, r.top().Refresh())
		}
		if r.seconds%quietRefresh == 0 && r.lost == nil {
			cmds = append(cmds, r.rejoin())
		}
		return r, tea.Batch(cmds...)
	}
	return r, nil
}

// nextSecond wakes the console when the server's clock turns.
func (r *root) nextSecond() tea.Cmd {
	return tea.Tick(time.Second-time.Duration(r.env.Now.Nanosecond()), func(time.Time) tea.Msg { return second{} })
}

func (r *root) hear(batch []news) tea.Cmd {
	outdated := false
	for _, heard := range batch {
		switch {
		case heard.up != nil:
			r.env.Join(*heard.up)
			r.lost, outdated = nil, true
		case heard.down != nil:
			if r.lost == nil {
				r.lostAt = r.env.Now
			}
			r.lost = heard.down
		case heard.change.Kind == model.ChangeProgress:
			r.env.Track(heard.change.Progress)
			outdated = r.env.TrackPushes(heard.change.Pushes) || outdated
		default:
			outdated = outdated || heard.change.Kind == model.ChangeReset || r.top().Follows(heard.change)
		}
	}
	if r.env.Away = r.lost != nil; outdated {
		return r.top().Refresh()
	}
	return nil
}
