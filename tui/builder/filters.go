package builder

import (
	"strings"

	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// DescribeFilters adds a rule's preCondition and exclusions, in the builder's own lines.
func DescribeFilters(doc *widget.Doc, spec model.RuleSpec, lists []model.ExclusionList) {
	opened, err := draft.Open(spec)
	if err != nil {
		return
	}
	b := &builder{draft: opened, catalog: &catalog{offer: &ui.Loader[offer]{Value: offer{lists: lists}}}}
	b.addFilters()
	for _, r := range b.rows {
		if r.place == "" { // A row that only adds.
			continue
		}
		var text strings.Builder
		for _, span := range r.text {
			text.WriteString(span.Text)
		}
		doc.Field(r.label, widget.Plain(text.String()))
	}
}
