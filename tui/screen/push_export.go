package screen

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// deliveries is all the people of a push that a filter keeps, on every page.
type deliveries struct {
	*desk
	push     model.Push
	filter   model.DeliveryFilter
	matching int64
}

func (s deliveries) words() string {
	filter := filterWords(s.filter)
	return people(s.matching) + unless(filter == "", " ("+filter+")")
}

// suffix tells a file or package of some people from one of all.
func (s deliveries) suffix() string {
	if s.filter.Outcome == missedOutcomes {
		return "missed"
	}
	return cmp.Or(s.filter.Outcome, "people")
}

func (s deliveries) askExport() tea.Cmd {
	s.Show(widget.NewForm(s.Env, widget.FormSpec[string]{
		Title:  lang.F("Export from %s", pushWords(s.push)),
		About:  lang.F("%s, unmasked. The audit log records the export.", s.words()),
		Fields: []widget.Field{{Name: pathField, Label: lang.T("File"), Proposed: "push-" + pushID(s.push) + "-" + s.suffix() + ".xlsx", Hint: lang.F("%s; .csv or .xlsx", lang.T(onThisMachine))}},
		Submit: func(values map[string]string) ui.Work[string] {
			return func(ctx context.Context) (string, error) {
				path, err := filepath.Abs(values[pathField])
				if err != nil {
					return "", err
				}
				request := model.ExportRequest{DeliveryFilter: s.filter, Format: model.FormatCSV}
				if strings.EqualFold(filepath.Ext(path), ".xlsx") {
					request.Format = model.FormatXLSX
				}
				return path, writeFile(path, func(to io.Writer) error { return s.API.ExportDetails(ctx, request, to) })
			}
		},
		Done: func(path string, _ bool) tea.Cmd { return s.Done(lang.F("Wrote %s", path)) },
	}))
	return nil
}

func (s deliveries) askRepack() tea.Cmd {
	s.Show(widget.NewForm(s.Env, widget.FormSpec[model.Package]{
		Title:  lang.F("Package from %s", pushWords(s.push)),
		About:  lang.F("A new package of %s. Nothing is sent.", s.words()),
		Fields: []widget.Field{nameInput(s.stamped(s.push.PackageName + " " + s.suffix()))},
		Submit: func(values map[string]string) ui.Work[model.Package] {
			return func(ctx context.Context) (model.Package, error) {
				return s.API.Repack(ctx, model.RepackRequest{DeliveryFilter: s.filter, PackageName: values[nameField]})
			}
		},
		Done: func(pkg model.Package, stillOpen bool) tea.Cmd {
			var open tea.Cmd
			if stillOpen {
				open = s.Open(newPackageDetail(s.desk, pkg))
			}
			return tea.Batch(open, s.Done(lang.F("Made %s.", model.Quote(pkg.PackageName))))
		},
	}))
	return nil
}
