package screen

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// Status 5 passes too quickly on a real server to be seen there.
func TestAPackageUnderTagDedupShowsItsCountAndNoFile(t *testing.T) {
	d := &desk{Env: ui.NewEnv(t.Context(), nil, nil)}
	pkg := model.Package{PullStatus: model.PullDistincting, PackageFile: model.PackageFile{PeopleNumber: 1200, FTPPath: "/P1.csv.picked"}}
	doc := widget.Doc{Width: 76}
	d.summarise(&doc, pkg)
	if text := ansi.Strip(strings.Join(doc.Lines, "\n")); !strings.Contains(text, "checking 1,200 people") || strings.Contains(text, ".picked") {
		t.Errorf("the summary is:\n%s", text)
	}
	if status, count := d.pull(pkg).Text, d.headcount(pkg).Text; !strings.HasSuffix(status, "5 deduplicating") || count != "1,200" {
		t.Errorf("the row has %q and %q", status, count)
	}
}
