package screen

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/model"
	"crowdpick/tui/widget"
)

func TestAFunnelSaysWhyPeopleWereSkippedOtherwise(t *testing.T) {
	reasons := []model.ReasonCount{
		{Outcome: model.OutcomeSkipped, Reason: "on a blacklist", People: 43},
		{Outcome: model.OutcomeSkipped, Reason: model.StageCap.Reason("2 in 30d"), People: 5},
		{Outcome: model.OutcomeFailed, Reason: "line busy", People: 2},
	}
	doc := widget.Doc{Width: 76}
	drawPolicyFunnel(&doc, *model.NewFunnel(100, reasons), reasons)
	if len(doc.Lines) != 5 || !strings.Contains(doc.Lines[2], "skipped otherwise") || ansi.Strip(doc.Lines[3]) != "    43 on a blacklist" {
		t.Errorf("the funnel is\n%s", strings.Join(doc.Lines, "\n"))
	}
}
