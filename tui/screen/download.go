package screen

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const (
	pathField = "path"
	noFile    = "the package has no file until it is picked"
)

func (d *desk) downloadAction(pkg model.Package) ui.Action {
	return action(keys.Download, unless(pkg.PullStatus.Ready(), noFile), func() tea.Cmd {
		size := people(pkg.PeopleNumber) + ", " + display.Bytes(pkg.Bytes)
		d.Show(widget.NewForm(d.Env, widget.FormSpec[string]{
			Title: "Download " + model.Quote(pkg.PackageName),
			About: size + ", unmasked. The audit log records the download.",
			Fields: []widget.Field{{
				Name: pathField, Label: "File", Proposed: string(pkg.PackageCode) + ".csv", Hint: "on the machine that runs this console",
			}},
			Submit: func(values map[string]string) ui.Work[string] {
				return func(ctx context.Context) (string, error) { return d.download(ctx, pkg, values[pathField]) }
			},
			Done: func(path string, _ bool) tea.Cmd { return d.Done("Wrote " + size + " to " + path) },
		}))
		return nil
	})
}

// download writes the file whole or not at all, readable only by its owner, and never over another.
func (d *desk) download(ctx context.Context, pkg model.Package, typed string) (string, error) {
	path, err := filepath.Abs(typed)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(path); err == nil {
		return "", model.Invalid(pathField, "%s exists already; give another name", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".crowdpick-*.part")
	if err != nil {
		return "", model.Invalid(pathField, "cannot write in %s (%v); choose another folder", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(d.API.Download(ctx, pkg, partial), partial.Sync(), partial.Close()); err != nil {
		return "", fmt.Errorf("nothing was written: %w", err)
	}
	// Unlike a rename, a link fails if the name was taken meanwhile.
	return path, os.Link(partial.Name(), path)
}
