package demo

import (
	"context"
	"slices"
	"sync"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/tui"
)

// actPatience bounds an act, since the operator may have paused or cancelled what it waits for.
const actPatience = 45 * time.Second

// acts are done one after another.
type acts []func(context.Context) error

// step is a scene and what makes it true. It ends when its acts are done and it has lasted long enough to be read.
type step struct {
	tui.Scene
	before, during acts
	lasts          time.Duration
	// needsOwnFTP leaves the scene out on a real FTP server, which refuses nothing.
	needsOwnFTP bool
}

// Tell plays the story, and keeps the demo busy until Close. It waits for each scene to be taken.
func (d *Demo) Tell(ctx context.Context) <-chan tui.Scene {
	scenes := make(chan tui.Scene)
	d.tell(ctx, func(ctx context.Context, scene tui.Scene) {
		select {
		case scenes <- scene:
		case <-ctx.Done():
		}
	}, func() { close(scenes) })
	return scenes
}

func (d *Demo) tell(ctx context.Context, show func(context.Context, tui.Scene), ended func()) {
	ctx, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	d.onClose(func() error {
		stop()
		work.Wait()
		return nil
	})
	d.background = func(run func(context.Context)) { work.Go(func() { run(ctx) }) }
	d.background(func(ctx context.Context) {
		d.play(ctx, show)
		ended()
		d.trickle(ctx)
	})
}

func (d *Demo) play(ctx context.Context, show func(context.Context, tui.Scene)) {
	steps := slices.DeleteFunc(d.story(), func(s step) bool { return s.needsOwnFTP && d.options.FTP != nil })
	for i, s := range steps {
		// A caption is not shown unless what it tells of has happened.
		if s.Number, s.Of = i+1, len(steps); !d.act(ctx, s, s.before) {
			continue
		}
		show(ctx, s.Scene)
		shown := time.Now()
		if d.act(ctx, s, s.during); !d.options.Headless {
			clock.Pause(ctx, s.lasts-time.Since(shown))
		}
	}
}

func (d *Demo) act(ctx context.Context, s step, all acts) (done bool) {
	for _, act := range all {
		bounded, cancel := context.WithTimeout(ctx, actPatience)
		err := act(bounded)
		if cancel(); d.leftOut(ctx, "a step on the screen "+s.Screen, err) {
			return false
		}
	}
	return true
}

// leftOut reports whether err is set, and logs it unless the demo is ending.
func (d *Demo) leftOut(ctx context.Context, what string, err error) bool {
	if err != nil && ctx.Err() == nil {
		d.log.Warn("the demo left out "+what, "error", err)
	}
	return err != nil
}

// until asks again and again, as counts move with no change to announce it.
func until(ctx context.Context, holds func() (bool, error)) error {
	const askEvery = 100 * time.Millisecond
	for {
		if held, err := holds(); held || err != nil {
			return err
		}
		clock.Pause(ctx, askEvery) // Once ctx has ended, holds fails.
	}
}
