package ui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

const (
	callTimeout = 15 * time.Second
	// refreshPause spaces the fetches of one Loader while changes pour in.
	refreshPause = 100 * time.Millisecond
)

// Reply is a message that the root model calls. It carries a result back to whoever asked for it.
type Reply func() tea.Cmd

// Work is I/O. It runs beside the UI, so it may use only values copied when it was made.
type Work[T any] func(context.Context) (T, error)

// Limited bounds work that a sound server answers at once.
func Limited[T any](work Work[T]) Work[T] {
	return func(ctx context.Context) (T, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return work(ctx)
	}
}

// Call does work in the background, and hands its result to then within Update.
func Call[T any](env *Env, work Work[T], then func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		env.calls.RLock()
		defer env.calls.RUnlock()
		result, err := work(env.ctx)
		return Reply(func() tea.Cmd { return then(result, err) })
	}
}

// Ask does Limited work, and hands its result to then, or else shows the error.
func Ask[T any](env *Env, work Work[T], then func(T) tea.Cmd) tea.Cmd {
	return Call(env, Limited(work), func(result T, err error) tea.Cmd {
		if err != nil {
			return env.Fail(err)
		}
		return then(result)
	})
}

// Act does Limited work that gives its outcome in words, and shows that outcome.
func Act(env *Env, work Work[string]) tea.Cmd { return Ask(env, work, env.Done) }

// Report shows an outcome, or the error in its place.
func (e *Env) Report(outcome string, err error) tea.Cmd {
	if err != nil {
		return e.Fail(err)
	}
	return e.Done(outcome)
}

// Loader keeps one value fresh. After a failed fetch it keeps the last good value beside the error.
type Loader[T any] struct {
	Value  T
	Err    error
	Loaded bool

	env     *Env
	plan    func() Work[T]
	arrived func() tea.Cmd
	latest  int
	busy    bool
	again   bool
}

// NewLoader makes a Loader. plan gives the fetch for the present state; arrived, if not nil, follows each answer.
func NewLoader[T any](env *Env, plan func() Work[T], arrived func() tea.Cmd) *Loader[T] {
	return &Loader[T]{env: env, plan: plan, arrived: arrived}
}

// Refresh fetches again. However often it is called during a fetch, just one more follows.
func (l *Loader[T]) Refresh() tea.Cmd {
	if l.busy {
		l.again = true
		return nil
	}
	return l.Restart()
}

// Restart fetches at once because the question has changed. Answers to earlier ones are dropped.
func (l *Loader[T]) Restart() tea.Cmd {
	l.latest++
	l.busy, l.again = true, false
	request := l.latest
	return Call(l.env, Limited(l.plan()), func(value T, err error) tea.Cmd {
		if request != l.latest {
			return nil
		}
		if l.Err = err; err == nil {
			l.Value, l.Loaded = value, true
		}
		pause := tea.Tick(refreshPause, func(time.Time) tea.Msg { return Reply(func() tea.Cmd { return l.rested(request) }) })
		if l.arrived == nil {
			return pause
		}
		return tea.Batch(pause, l.arrived())
	})
}

func (l *Loader[T]) rested(request int) tea.Cmd {
	if request != l.latest {
		return nil
	}
	if l.busy = false; l.again {
		return l.Restart()
	}
	return nil
}
