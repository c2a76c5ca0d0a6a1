// Package tui is the console. It knows the server only through the API client.
package tui

import (
	"context"

	"crowdpick/internal/client"
)

// Options adjusts the console.
type Options struct {
	// ReadOnly turns off every key that changes something.
	ReadOnly bool
	// Notice is shown in the frame, such as the demo's label.
	Notice string
}

// Run shows the console until the operator quits or ctx ends.
func Run(ctx context.Context, api *client.Client, _ Options) error {
	_, err := api.Session(ctx)
	return err
}
