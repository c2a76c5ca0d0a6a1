// Picture runs the real console on the demo's data, and writes its Overview as an SVG.
//
//	go run ./internal/picture > docs/console.svg
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/terminal"
)

const width, height = 150, 36

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	lines, err := capture(ctx)
	stop()
	if err == nil {
		_, err = os.Stdout.WriteString(svg(lines, width))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}

func capture(ctx context.Context) (lines []string, err error) {
	dir, err := os.MkdirTemp("", "crowdpick-picture-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "crowdpick")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "crowdpick").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w; run this inside the repository\n%s", err, output)
	}
	folder := filepath.Join(dir, "demo")
	demo, err := terminal.Start(exec.Command(binary, "demo", "--dir", folder), width, height)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, demo.Close()) }()
	// At this point of the story some picks are done, some run, some wait and one has failed.
	if _, err := demo.Await(ctx, "3/12", "4 failed"); err != nil {
		return nil, err
	}
	// The demo's own console would name its folder.
	console, err := terminal.Start(exec.Command(binary, "tui", "--config", filepath.Join(folder, "config.toml")), width, height)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, console.Close()) }()
	if lines, err = console.Await(ctx, "Latest changes", "? help"); err != nil {
		return nil, err
	}
	if screen := ansi.Strip(strings.Join(lines, "\n")); strings.Contains(screen, filepath.Dir(dir)+"/") {
		return nil, fmt.Errorf("the screen names a folder of this machine; try again:\n%s", screen)
	}
	return lines, nil
}
