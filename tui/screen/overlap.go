package screen

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// askOverlap keeps the marks, since the counts often lead to another operation.
func (o operations) askOverlap() tea.Cmd {
	o.Show(widget.NewForm(o.Env, widget.FormSpec[model.Overlap]{
		Title: lang.F("Overlap of %s", named(o.packages)), About: lang.T("Counts the people that these share:"), Listing: o.sizes(),
		Fields: []widget.Field{o.compareInput()},
		Submit: func(values map[string]string) ui.Work[model.Overlap] {
			return func(ctx context.Context) (model.Overlap, error) {
				return o.API.Overlap(ctx, model.OverlapRequest{PackageCodes: o.codes(), Fields: o.compared(values).Fields})
			}
		},
		Done: func(counts model.Overlap, stillOpen bool) tea.Cmd {
			if stillOpen {
				return o.Open(widget.NewPage(lang.T("Overlap"), func(doc *widget.Doc) { describeOverlap(doc, counts) }))
			}
			return o.Done(lang.F("%s: %s in any, %s in all.", named(o.packages), people(counts.Union), display.Count(counts.Intersection)))
		},
	}))
	return nil
}

func describeOverlap(doc *widget.Doc, counts model.Overlap) {
	const numbers, widest = "%12s %12s %12s", 48
	doc.Field(lang.T("In any"), widget.Styled(theme.Strong, people(counts.Union)))
	doc.Field(lang.T("In all"), widget.Styled(theme.Strong, people(counts.Intersection)))
	doc.Field(lang.T("By"), widget.Plain(builder.Join(counts.Fields)))
	doc.Gap()
	nameWidth := min(doc.Width-len(fmt.Sprintf(numbers, "", "", "")), widest)
	doc.Add(widget.Faint(widget.Fit(lang.T("PACKAGE"), nameWidth) + fmt.Sprintf(numbers, lang.T("PEOPLE"), lang.T("ONLY HERE"), lang.T("SHARED"))))
	for _, item := range counts.Items {
		doc.Add(widget.Plain(widget.Fit(widget.Abridge(item.PackageName, nameWidth), nameWidth) +
			fmt.Sprintf(numbers, display.Count(item.People), display.Count(item.Only), display.Count(item.People-item.Only))))
	}
}
