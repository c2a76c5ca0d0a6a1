package tui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
)

const (
	firstRedial = 100 * time.Millisecond
	lastRedial  = 2 * time.Second
	newsBuffer  = 1024
)

// news is one thing heard on the link: it came up, it went down, or else a change.
type news struct {
	up     *ui.Session
	down   error
	change model.Change
}

// link keeps the feed of changes open, dialling again whenever it is lost.
type link struct {
	api   *client.Client
	heard chan news
	stop  context.CancelFunc
}

func openLink(ctx context.Context, api *client.Client) *link {
	ctx, stop := context.WithCancel(ctx)
	l := &link{api: api, heard: make(chan news, newsBuffer), stop: stop}
	go l.keep(ctx)
	return l
}

func (l *link) keep(ctx context.Context) {
	defer close(l.heard)
	for pause := firstRedial; ctx.Err() == nil; pause = min(2*pause, lastRedial) {
		dialled := time.Now()
		l.tell(ctx, news{down: l.follow(ctx)})
		if time.Since(dialled) > lastRedial {
			pause = firstRedial
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// follow needs no replay of what was missed, since the screen is read again once the feed is open.
func (l *link) follow(ctx context.Context) error {
	session, err := ui.ReadSession(ctx, l.api)
	if err != nil {
		return err
	}
	feed, err := l.api.Changes(ctx, 0)
	if err != nil {
		return err
	}
	defer feed.Close()
	l.tell(ctx, news{up: &session})
	for {
		change, err := feed.Next()
		if err != nil {
			return err
		}
		l.tell(ctx, news{change: change})
	}
}

func (l *link) tell(ctx context.Context, heard news) {
	select {
	case l.heard <- heard:
	case <-ctx.Done():
	}
}

// listen is a command that gives all waiting news as one message, so that a burst is drawn once.
func (l *link) listen() tea.Msg {
	first, open := <-l.heard
	if !open {
		return nil
	}
	batch := []news{first}
	for range len(l.heard) {
		batch = append(batch, <-l.heard)
	}
	return batch
}
