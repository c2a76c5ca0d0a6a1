package builder

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/model"
	"crowdpick/tui/ui"
)

// debounce lets a run of edits end before the database is asked.
const debounce = 250 * time.Millisecond

// counter holds the preview of the latest request, and never that of an earlier one.
type counter struct {
	env *ui.Env
	// fetch, if set, counts in place of the server's preview.
	fetch   func(context.Context, model.PreviewRequest) (model.Preview, error)
	request model.PreviewRequest
	preview *model.Preview
	err     error
	// cancel is set while a request is under way.
	cancel context.CancelFunc
}

// reset forgets the preview, and stops the server's work on one.
func (c *counter) reset() {
	if c.busy() {
		c.cancel()
	}
	*c = counter{env: c.env, fetch: c.fetch}
}

func (c *counter) busy() bool { return c.cancel != nil }

func (c *counter) ask(request model.PreviewRequest, after time.Duration) tea.Cmd {
	c.reset()
	wanted, cancel := context.WithCancel(context.Background())
	c.request, c.cancel = request, cancel
	fetch := c.fetch
	if fetch == nil {
		fetch = c.env.API.Preview
	}
	// The server has its own time limit for previews.
	return ui.Call(c.env, func(ctx context.Context) (model.Preview, error) {
		defer context.AfterFunc(ctx, cancel)()
		select {
		case <-time.After(after):
			return fetch(wanted, request)
		case <-wanted.Done():
			return model.Preview{}, wanted.Err()
		}
	}, func(preview model.Preview, err error) tea.Cmd {
		if wanted.Err() != nil {
			return nil
		}
		cancel()
		if c.cancel, c.err = nil, err; err == nil {
			c.preview = &preview
		}
		return nil
	})
}

func (c *counter) again() tea.Cmd { return c.ask(c.request, 0) }

// step names one of a preview's steps: the one numbered at among those of its kind.
type step struct {
	kind model.StepKind
	at   int
}

func (c *counter) count(wanted step) (int64, bool) {
	if c.preview == nil {
		return 0, false
	}
	for _, taken := range c.preview.Steps {
		if taken.Kind != wanted.kind {
			continue
		}
		if wanted.at == 0 {
			return taken.Count, true
		}
		wanted.at--
	}
	return 0, false
}
