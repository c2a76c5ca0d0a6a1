package screen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const (
	pathField     = "path"
	fileField     = "file"
	onThisMachine = "on the machine that runs this console"
)

// saveFile is a form that writes one file. fetch gets the format that the path's ending asks for.
func (d *desk) saveFile(spec widget.FormSpec[string], proposed, hint string, fetch func(context.Context, model.FileFormat, io.Writer) error) {
	spec.Fields = []widget.Field{{Name: pathField, Label: lang.T("File"), Proposed: proposed, Hint: hint}}
	spec.Submit = func(values map[string]string) ui.Work[string] {
		return func(ctx context.Context) (string, error) {
			path, err := filepath.Abs(values[pathField])
			if err != nil {
				return "", err
			}
			return path, writeFile(path, func(to io.Writer) error { return fetch(ctx, formatOf(path, model.FormatCSV), to) })
		}
	}
	spec.Done = func(path string, _ bool) tea.Cmd { return d.Done(lang.F("Wrote %s", path)) }
	d.Show(widget.NewForm(d.Env, spec))
}

func tableHint() string { return lang.F("%s; .csv or .xlsx", lang.T(onThisMachine)) }

// formatOf gives the format that a path's ending names, if it names one.
func formatOf(path string, otherwise model.FileFormat) model.FileFormat {
	named := model.FileFormat(strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), "."))
	if named == model.FormatCSV || named == model.FormatXLSX {
		return named
	}
	return otherwise
}

// writeFile writes a file whole or not at all, readable only by its owner, and never over another.
func writeFile(path string, fetch func(io.Writer) error) error {
	if _, err := os.Lstat(path); err == nil {
		return model.Invalid(pathField, lang.T("%s exists already; give another name"), path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".crowdpick-*.part")
	if err != nil {
		return model.Invalid(pathField, lang.T("cannot write in %s (%v); choose another folder"), filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(fetch(partial), partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf(lang.T("%s was not written: %w"), filepath.Base(path), err)
	}
	// Unlike a rename, a link fails if the name was taken meanwhile.
	return os.Link(partial.Name(), path)
}

// readingFields asks for a file, and how to read it.
func readingFields() []widget.Field {
	workbook := func(values map[string]string) bool {
		return formatOf(strings.TrimSpace(values[fileField]), model.FormatCSV) == model.FormatXLSX
	}
	return []widget.Field{
		{Name: fileField, Label: lang.T("File"), Hint: lang.T(onThisMachine)},
		{Name: "hasHead", Label: lang.T("Header"), Choices: []string{lang.T("detect"), lang.T(yes), lang.T(no)}, Hint: lang.T("whether a row names the columns")},
		{Name: "encoding", Label: lang.T("Encoding"), Hint: lang.T("such as gbk; empty for the server's default"), When: func(values map[string]string) bool { return !workbook(values) }},
		{Name: "sheet", Label: lang.T("Sheet"), Hint: lang.T("its name; may be left empty"), When: workbook},
	}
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
