package screen

import (
	"cmp"
	"context"
	"io"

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
	form := widget.FormSpec[string]{Title: lang.F("Export from %s", pushWords(s.push)), About: lang.F("%s, unmasked. The audit log records the export.", s.words())}
	s.saveFile(form, "push-"+pushID(s.push)+"-"+s.suffix()+".xlsx", tableHint(), func(ctx context.Context, format model.FileFormat, to io.Writer) error {
		return s.API.ExportDetails(ctx, model.ExportRequest{DeliveryFilter: s.filter, Format: format}, to)
	})
	return nil
}

func (s deliveries) askRepack() tea.Cmd {
	s.Show(widget.NewForm(s.Env, widget.FormSpec[model.Package]{
		Title:  lang.F("Package from %s", pushWords(s.push)),
		About:  lang.F("A new package of %s. Nothing is sent.", s.words()),
		Fields: []widget.Field{nameInput(stamped(s.push.PackageName+" "+s.suffix(), s.Now))},
		Submit: func(values map[string]string) ui.Work[model.Package] {
			return func(ctx context.Context) (model.Package, error) {
				return s.API.Repack(ctx, model.RepackRequest{DeliveryFilter: s.filter, PackageName: values[nameField]})
			}
		},
		Done: func(pkg model.Package, stillOpen bool) tea.Cmd {
			return s.announce(pkg, stillOpen, lang.F("Made %s.", model.Quote(pkg.PackageName)))
		},
	}))
	return nil
}
