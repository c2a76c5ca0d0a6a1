package screen

import (
	"context"
	"io"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// dataFolder looks after the server's data. Each of its jobs reads all of that, so none runs unasked.
type dataFolder struct {
	ui.Still
	widget.Pane
	desk     *desk
	checking bool
	// report draws the latest result.
	report func(*widget.Doc)
}

func (f *dataFolder) Title() string { return lang.T("Data") }

func (f *dataFolder) Actions() []ui.Action {
	return slices.Concat([]ui.Action{
		ui.Do(keys.Backup, f.askBackup), action(keys.Check, unless(!f.checking, lang.T("a check is under way")), f.check), ui.Do(keys.Retention, f.askRetention),
	}, f.Pane.Actions())
}

func (f *dataFolder) View(width, height int) []string {
	doc := widget.Doc{Width: widget.Inner(width)}
	for _, key := range []*keys.Key{keys.Backup, keys.Check, keys.Retention} {
		doc.Hang(widget.Line(widget.Styled(theme.Accent, key.Label+"  ")), widget.Plain(lang.T(key.Help)))
	}
	if why := f.desk.Bars(keys.Check); why != "" {
		doc.Gap()
		doc.Text(theme.Warning, lang.F("Not now: %s", why))
	}
	if f.checking {
		doc.Gap()
		doc.Text(theme.Warning, lang.T("Checking…"))
	}
	if f.report != nil {
		f.report(&doc)
	}
	return f.Pane.View(f.Title(), doc.Lines, width, height)
}

func (f *dataFolder) askBackup() {
	d := f.desk
	d.saveFile(widget.FormSpec[string]{
		Title: lang.T("Back up the data folder"), About: lang.T("The archive holds personal data, unmasked. The audit log records the backup."),
		Listing: lang.T("Files on an FTP server are not in it, nor is the config."),
	}, d.Now.Format("crowdpick-20060102-150405.tar.gz"), lang.T(onThisMachine), func(ctx context.Context, _ model.FileFormat, to io.Writer) error {
		return d.API.Backup(ctx, to)
	})
}

func (f *dataFolder) check() tea.Cmd {
	d := f.desk
	f.checking, f.report = true, nil
	return ui.Call(d.Env, d.API.CheckData, func(report model.DataReport, err error) tea.Cmd {
		if f.checking = false; err != nil {
			return d.Fail(err)
		}
		at := d.Now
		f.report = func(doc *widget.Doc) { d.describeCheck(doc, report, at) }
		return nil
	})
}

func (d *desk) describeCheck(doc *widget.Doc, report model.DataReport, at time.Time) {
	doc.Heading(lang.T("Check"), d.Clock(at))
	doc.Text(theme.Plain, lang.F("Packages: %d, files: %d, pushes: %d", report.Packages, report.Files, report.Pushes))
	if report.Problems == 0 {
		doc.Text(theme.Good, lang.T("✓ No problem was found."))
		return
	}
	doc.Text(theme.Bad, "✗ "+plural(report.Problems, "problem", "problems"))
	for _, finding := range report.Findings {
		doc.Gap()
		doc.Text(theme.Plain, finding.Subject+": "+finding.Problem)
		doc.Hang("  ", widget.Faint(finding.Remedy))
	}
	describeCap(doc, len(report.Findings))
}

func describeCap(doc *widget.Doc, listed int) {
	if listed == model.MaxListed {
		doc.Text(theme.Warning, lang.F("Only the first %s are listed.", display.Count(model.MaxListed)))
	}
}

func (f *dataFolder) askRetention() {
	d := f.desk
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.RetentionReport]{
		Title: lang.T("Try retention"), About: lang.T("How long to keep each, as 90d or forever; empty for the config's. Nothing is removed."),
		Fields: []widget.Field{
			{Name: "packages", Label: lang.T("Packages")}, {Name: "files", Label: lang.T("Files")},
			{Name: "details", Label: lang.T("Outcomes")}, {Name: "history", Label: lang.T("History")},
		},
		Submit: func(values map[string]string) ui.Work[model.RetentionReport] {
			keep := func(name string) model.Keep { return model.Keep(values[name]) }
			given := model.Retention{Packages: keep("packages"), Files: keep("files"), Details: keep("details"), History: keep("history")}
			return func(ctx context.Context) (model.RetentionReport, error) { return d.API.TryRetention(ctx, given) }
		},
		Done: func(report model.RetentionReport, _ bool) tea.Cmd {
			f.report = func(doc *widget.Doc) { describeRetention(doc, report) }
			return nil
		},
	}))
}

func describeRetention(doc *widget.Doc, report model.RetentionReport) {
	doc.Heading(lang.T("Retention"), lang.T("nothing was removed"))
	if report.Retention.KeepsAll() {
		doc.Text(theme.Plain, lang.T("Everything is kept for ever. Set [retention] in the config to change that."))
		return
	}
	for _, kind := range model.RemovalKinds {
		doc.Field(string(kind), widget.Plain(lang.F("%d to remove, %d still needed", report.Removed[kind], report.Kept[kind])))
	}
	doc.Gap()
	for _, item := range report.Items {
		doc.Field(string(item.Kind), widget.Plain(item.Target+" "+item.Name+unless(item.KeptFor == "", lang.F("; kept: %s", item.KeptFor))))
	}
	describeCap(doc, len(report.Items))
}
