package screen

import (
	"context"
	"os"
	"path/filepath"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

func (d *desk) uploadAction() ui.Action {
	upload := ui.Do(keys.New, func() {
		d.Show(widget.NewForm(d.Env, widget.FormSpec[model.Upload]{
			Title:  lang.T("Upload a package"),
			About:  lang.T("CSV, TSV, xlsx, or a bare list of phones or ids. You see how it was read before anything is saved."),
			Fields: readingFields(),
			Submit: func(values map[string]string) ui.Work[model.Upload] {
				options := model.UploadOptions{Encoding: values["encoding"], Sheet: values["sheet"], HasHead: map[string]string{lang.T(yes): "true", lang.T(no): "false"}[values["hasHead"]]}
				return func(ctx context.Context) (model.Upload, error) { return d.upload(ctx, values[fileField], options) }
			},
			Next: func(upload model.Upload, reopen func(error)) tea.Cmd {
				return d.Open(newUploadPreview(d, upload, func() { reopen(nil) }))
			},
		}))
	})
	return explained(lang.T("upload"), lang.T("make a package of a file on this machine"), upload)
}

func (d *desk) upload(ctx context.Context, path string, options model.UploadOptions) (model.Upload, error) {
	return withFile(path, func(file *os.File) (model.Upload, error) {
		return d.API.Upload(ctx, filepath.Base(path), file, options)
	})
}
