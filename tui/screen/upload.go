package screen

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const (
	fileField = "file"
	yes       = "yes"
	no        = "no"
)

// readingFields asks for a file, and how to read it.
func readingFields() []widget.Field {
	workbook := func(values map[string]string) bool {
		return strings.EqualFold(filepath.Ext(strings.TrimSpace(values[fileField])), ".xlsx")
	}
	return []widget.Field{
		{Name: fileField, Label: lang.T("File"), Hint: lang.T(onThisMachine)},
		{Name: "hasHead", Label: lang.T("Header"), Choices: []string{lang.T("detect"), lang.T(yes), lang.T(no)}, Hint: lang.T("whether a row names the columns")},
		{Name: "encoding", Label: lang.T("Encoding"), Hint: lang.T("such as gbk; empty for the server's default"), When: func(values map[string]string) bool { return !workbook(values) }},
		{Name: "sheet", Label: lang.T("Sheet"), Hint: lang.T("its name; may be left empty"), When: workbook},
	}
}

func (d *desk) uploadAction() ui.Action {
	upload := ui.Do(keys.New, func() {
		var form *widget.Form[model.Upload]
		form = widget.NewForm(d.Env, widget.FormSpec[model.Upload]{
			Title:  lang.T("Upload a package"),
			About:  lang.T("CSV, TSV, xlsx, or a bare list of phones or ids. You see how it was read before anything is saved."),
			Fields: readingFields(),
			Submit: func(values map[string]string) ui.Work[model.Upload] {
				options := model.UploadOptions{Encoding: values["encoding"], Sheet: values["sheet"], HasHead: map[string]string{lang.T(yes): "true", lang.T(no): "false"}[values["hasHead"]]}
				return func(ctx context.Context) (model.Upload, error) { return d.upload(ctx, values[fileField], options) }
			},
			Done: func(upload model.Upload, stillOpen bool) tea.Cmd {
				if !stillOpen {
					return nil
				}
				return d.Open(newUploadPreview(d, upload, func() { form.Reopen(nil) }))
			},
		})
		d.Show(form)
	})
	upload.Word = lang.T("upload")
	return upload
}

func (d *desk) upload(ctx context.Context, path string, options model.UploadOptions) (model.Upload, error) {
	return withFile(path, func(file *os.File) (model.Upload, error) {
		return d.API.Upload(ctx, filepath.Base(path), file, options)
	})
}

func withFile[T any](path string, use func(*os.File) (T, error)) (none T, _ error) {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return none, model.Invalid(fileField, "%s", lang.T("is missing; type the file's path"))
	case err != nil:
		return none, unreadable(path, err)
	case !info.Mode().IsRegular():
		return none, model.Invalid(fileField, lang.T("%s is not a file; give the path of one"), path)
	case info.Size() > model.MaxUploadBytes:
		return none, model.Invalid(fileField, lang.T("has %s, and the limit is %s; split it"), display.Bytes(info.Size()), display.Bytes(model.MaxUploadBytes))
	}
	file, err := os.Open(path)
	if err != nil {
		return none, unreadable(path, err)
	}
	defer file.Close()
	return use(file)
}

func unreadable(path string, err error) error {
	whole, _ := filepath.Abs(path) // Without it the message just has the path as typed.
	return model.Invalid(fileField, lang.T("cannot read %s (%v); check the path"), cmp.Or(whole, path), errors.Unwrap(err))
}
