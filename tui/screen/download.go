package screen

import (
	"context"
	"io"
	"path/filepath"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const noFile = "the package has no file until it is picked"

func (s selection) downloadAction(format model.FileFormat) ui.Action {
	return s.offer(keys.Download, lang.T(noFile), isReady, func(fit []model.Package) tea.Cmd {
		var bytes int64
		for _, pkg := range fit {
			bytes += pkg.Bytes
		}
		size := people(headTotal(fit)) + unless(format != model.FormatCSV, ", "+display.Bytes(bytes))
		fileName := func(pkg model.Package) string { return string(pkg.PackageCode) + "." + string(format) }
		field := widget.Field{Name: pathField, Label: lang.T("File"), Proposed: fileName(fit[0]), Hint: tableHint()}
		if len(fit) > 1 {
			field = widget.Field{Name: pathField, Label: lang.T("Folder"), Proposed: ".", Hint: lang.F("%s; each is CODE.%s", lang.T(onThisMachine), string(format))}
		}
		written := map[string]bool{} // A second try goes on where the first stopped.
		s.Show(widget.NewForm(s.Env, widget.FormSpec[string]{
			Title:  lang.F("Download %s", named(fit)),
			About:  lang.F("%s, unmasked. The audit log records the download.%s", size, s.leftOut(fit)),
			Fields: []widget.Field{field},
			Submit: func(values map[string]string) ui.Work[string] {
				return func(ctx context.Context) (string, error) {
					target, err := filepath.Abs(values[pathField])
					if err != nil {
						return "", err
					}
					if len(fit) == 1 {
						return target, s.download(ctx, fit[0], target, format)
					}
					for _, pkg := range fit {
						if path := filepath.Join(target, fileName(pkg)); !written[path] {
							if err := s.download(ctx, pkg, path, format); err != nil {
								return "", err
							}
							written[path] = true
						}
					}
					return target, nil
				}
			},
			Done: func(path string, _ bool) tea.Cmd {
				return s.Done(lang.F("Wrote %s to %s", people(headTotal(fit)), path))
			},
		}))
		return nil
	})
}

// download writes a package's file. The path's ending overrules the format.
func (d *desk) download(ctx context.Context, pkg model.Package, path string, format model.FileFormat) error {
	fetch := func(to io.Writer) error { return d.API.Download(ctx, pkg, to) }
	if formatOf(path, format) == model.FormatXLSX {
		fetch = func(to io.Writer) error { return d.API.DownloadWorkbook(ctx, pkg.PackageCode, to) }
	}
	return writeFile(path, fetch)
}
