package screen

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// executed lists the attempts that Azkaban accepted, which are those with a log.
func executed(pkg model.Package) (attempts []int) {
	for _, attempt := range pkg.Attempts {
		if attempt.Execution != nil && attempt.Execution.ExecID != 0 {
			attempts = append(attempts, attempt.Attempt)
		}
	}
	return attempts
}

func (d *desk) openLog(pkg model.Package) ui.Action {
	return d.logAction(pkg, len(executed(pkg)) > 0)
}

func (d *desk) logAction(pkg model.Package, exists bool) ui.Action {
	why := unless(exists, lang.T("only a pick that has started on the cluster has a job log"))
	if pkg.PackageCode == "" {
		why = lang.T(noPackage)
	}
	return action(keys.Log, why, func() tea.Cmd { return d.Open(newPackageLog(d, pkg)) })
}

type logWithAttempts struct {
	model.JobLog
	attempts []int
}

// packageLog shows the end of a job's log, and stays at the end until the operator scrolls up.
type packageLog struct {
	widget.Pane
	pkg  model.Package
	data *ui.Loader[logWithAttempts]
	// attempt is 0 for whichever is the latest.
	attempt int
	// wrapped is the log as drawn at wrappedAt cells, kept because a log is long and every key draws.
	wrapped   []string
	wrappedAt int
}

func newPackageLog(d *desk, pkg model.Package) *packageLog {
	p := &packageLog{pkg: pkg}
	p.data = ui.NewLoader(d.Env, func() ui.Work[logWithAttempts] {
		attempt := p.attempt
		return func(ctx context.Context) (logWithAttempts, error) {
			now, err := d.API.Package(ctx, pkg.PackageCode)
			if err != nil {
				return logWithAttempts{}, err
			}
			attempts := executed(now)
			if attempt == 0 && len(attempts) > 0 {
				attempt = slices.Max(attempts)
			}
			log, err := d.API.JobLog(ctx, pkg.PackageCode, attempt)
			return logWithAttempts{log, attempts}, err
		}
	}, func() tea.Cmd {
		p.wrappedAt = 0
		return nil
	})
	return p
}

func (p *packageLog) Title() string    { return lang.F("Log of %s", p.pkg.PackageName) }
func (p *packageLog) Refresh() tea.Cmd { return p.data.Refresh() }

func (p *packageLog) Follows(change model.Change) bool {
	return change.PackageCode == p.pkg.PackageCode
}

// Polls implements ui.Poller. It goes by Azkaban's status, since a job writes on after it has called back.
func (p *packageLog) Polls() bool {
	return p.data.Loaded && !slices.Contains([]string{"SUCCEEDED", "FAILED", "KILLED", "EXECUTION_STOPPED"}, p.data.Value.Status)
}

func (p *packageLog) Actions() []ui.Action {
	attempts := p.data.Value.attempts
	step := func(key *keys.Key, by int, none string) ui.Action {
		to := slices.Index(attempts, p.data.Value.Attempt) + by
		return action(key, unless(to >= 0 && to < len(attempts), none), func() tea.Cmd {
			p.Pane, p.attempt, p.data.Value.Attempt, p.data.Loaded, p.data.Err = widget.Pane{}, attempts[to], attempts[to], false, nil
			if to == len(attempts)-1 {
				p.attempt = 0
			}
			return p.data.Restart()
		})
	}
	return append([]ui.Action{
		step(keys.Earlier, -1, lang.T("no earlier attempt ran on the cluster")), step(keys.Later, 1, lang.T("no later attempt ran on the cluster")),
	}, p.Pane.Actions()...)
}

func (p *packageLog) View(width, height int) []string {
	doc := widget.Doc{Width: widget.Inner(width)}
	if !p.data.Loaded {
		return p.Pane.View(p.Title(), widget.Pending(p.data.Err, doc.Width), width, height)
	}
	if p.wrappedAt != doc.Width {
		for _, line := range display.Lines(p.data.Value.Text) {
			doc.Text(theme.Plain, line)
		}
		if len(doc.Lines) == 0 {
			doc.Text(theme.Faint, lang.T("The job has written nothing."))
		}
		if p.data.Err != nil {
			doc.Text(theme.Bad, lang.F("✗ This may be out of date: %s", p.data.Err.Error()))
		}
		p.wrapped, p.wrappedAt = doc.Lines, doc.Width
	}
	return p.Tail(lang.F("Log: %s", display.LogTitle(p.data.Value.JobLog)), p.wrapped, width, height)
}
