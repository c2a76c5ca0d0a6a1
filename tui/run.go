// Package tui is the console. It knows the server only through the API client.
//
// This package is the frame, which routes keys and changes to the top of a stack of screens. Package ui
// is the contract between the two, screen holds the screens, and widget, keys and theme their parts.
package tui

import (
	"context"
	"os"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
)

// framesPerSecond is under half the default, since the renderer wakes at this rate even when idle.
const framesPerSecond = 25

// Options adjusts the console.
type Options struct {
	// ReadOnly turns off every key that a viewer may not use.
	ReadOnly bool
	// DemoConfig is the path of a demo's config, which the frame then shows.
	DemoConfig string
	// Tour, if set, gives scenes for the console to caption and, until the first key, to show.
	Tour <-chan Scene
	// Language, if set, replaces the server's.
	Language model.Language
	// EndsBySignal says that SIGINT and SIGTERM end the context, so the console need not listen for them.
	EndsBySignal bool
}

// Run shows the console until the operator quits or ctx ends. It fails at once, before it takes
// the terminal, if the server cannot be reached or refuses the token.
func Run(ctx context.Context, api *client.Client, options Options) error {
	session, err := ui.ReadSession(ctx, api)
	if err != nil {
		return err
	}
	console := newRoot(ctx, api, session, options, os.Stdout)
	defer lang.Use(model.English) // What the command prints afterwards is English.
	defer console.stop()
	setup := []tea.ProgramOption{tea.WithContext(ctx), tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithFPS(framesPerSecond)}
	if options.EndsBySignal {
		// If the context ends first, Bubble Tea's handler waits for ever to pass the same signal on.
		setup = append(setup, tea.WithoutSignalHandler())
	}
	_, err = tea.NewProgram(console, setup...).Run()
	if ctx.Err() != nil {
		return nil
	}
	return err
}
