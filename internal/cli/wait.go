package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func packageWait(r *remote) *cobra.Command {
	return r.packageVerb(&cobra.Command{
		Use:   "wait PACKAGE",
		Short: "Follow a pick to its end; exit 1 if it fails for good",
		Long: `It shows a progress bar if standard error is a terminal, and else a line for each new state. The wait lasts
through automatic retries, and for as long as the server is away. The package is printed also if the pick
fails. Ctrl-C ends the wait and not the pick. The parts of a rule's own cut are not waited for; "package list
--parent" finds them.`,
		Example: `  crowdpick package wait "vip week 12" && crowdpick package download "vip week 12" -o vip.csv`,
		Args:    takes("PACKAGE"),
	}, func(ctx context.Context, c call, pkg model.Package) error { return c.wait(ctx, pkg) })
}

// queued prints a package that has just been queued, at once or after waiting for it.
func (c call) queued(ctx context.Context, pkg model.Package, wait bool) error {
	if wait {
		return c.wait(ctx, pkg)
	}
	return c.print(pkg, packageSummary(pkg))
}

// queuedAll is queued for several packages. One that fails does not end the wait for the others.
func (c call) queuedAll(ctx context.Context, made packageBatch, wait bool) (failures error) {
	if wait {
		if err := c.settle(ctx, made.Items); err != nil {
			return err
		}
		for _, pkg := range made.Items {
			failures = errors.Join(failures, failureOf(pkg))
		}
	}
	text := tableOf(made.Items, []string{"CODE", "NAME", "PULL", "PEOPLE", "COUNTS"}, func(pkg model.Package) []string {
		cells := []string{string(pkg.PackageCode), pkg.PackageName, display.Pull(pkg, time.Now())}
		if pkg.PullStatus.Ready() {
			cells = append(cells, display.Count(pkg.PeopleNumber), display.Funnel(pkg.Counts))
		}
		return cells
	})
	var notes table
	for _, pkg := range made.Items {
		if pkg.Remark != "" && pkg.PullStatus != model.PullFail {
			notes = append(notes, []string{pkg.PackageName + ": " + pkg.Remark})
		}
	}
	return errors.Join(c.print(made, text, notes), failures)
}

// wait prints a package once it is settled.
func (c call) wait(ctx context.Context, pkg model.Package) error {
	one := []model.Package{pkg}
	if err := c.settle(ctx, one); err != nil {
		return err
	}
	return errors.Join(c.print(one[0], packageSummary(one[0])), failureOf(one[0]))
}

// settle shows each package's progress on standard error, and replaces it with what it ends as.
func (c call) settle(ctx context.Context, packages []model.Package) (err error) {
	ctx, stop := interruptible(ctx)
	defer stop()
	view := newProgressView()
	defer view.clear()
	for i, pkg := range packages {
		packages[i], err = c.api.Wait(ctx, pkg.PackageCode, func(pkg model.Package) { view.show(pkg, time.Now()) })
		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("stopped waiting; %s is not cancelled", pkg.PackageCode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func failureOf(settled model.Package) error {
	if settled.PullStatus.Ready() {
		return nil
	}
	return fmt.Errorf("%s failed: %s", settled.PackageCode, cmp.Or(settled.Remark, string(settled.FailureKind)))
}

func stderrWidth() int {
	const usual = 80
	width, _, _ := term.GetSize(int(os.Stderr.Fd()))
	return cmp.Or(width, usual)
}

// progressView redraws one line on a terminal, and elsewhere writes a line for each new state.
type progressView struct {
	out io.Writer
	// width gives the terminal's width. It is nil if out is no terminal.
	width func() int
	// last is the latest line that stays on screen.
	last string
}

func newProgressView() *progressView {
	view := &progressView{out: os.Stderr}
	if isTerminal(os.Stderr) {
		view.width = stderrWidth
	}
	return view
}

func (v *progressView) show(pkg model.Package, now time.Time) {
	// A failure's cause is worth keeping on a terminal too.
	if v.width == nil || pkg.PullStatus == model.PullFail {
		v.keep(stateLine(pkg))
		return
	}
	text := display.Pull(pkg, now)
	if progress := pkg.Progress; progress != nil && progress.Stage == model.StageReading {
		text += "  " + display.Rate(progress.RowsPerSecond) + " rows/s  " + display.Funnel(progress.Counts)
	} else if where := display.Cluster(pkg); where != "" {
		text += "  " + display.Text(where)
	}
	v.redraw(text)
}

// keep writes a line that stays, unless it is the last one again.
func (v *progressView) keep(state string) {
	v.clear()
	if state != v.last {
		v.last = state
		fmt.Fprintln(v.out, state)
	}
}

func (v *progressView) redraw(text string) {
	v.clear()
	fmt.Fprint(v.out, ansi.Truncate(text, v.width()-1, "…"))
}

func (v *progressView) clear() {
	if v.width != nil {
		fmt.Fprint(v.out, "\r"+ansi.EraseLineRight)
	}
}

// stateLine leaves out whatever moves with time, so that a log gets few lines.
func stateLine(pkg model.Package) string {
	text := fmt.Sprintf("%s: %d %s, attempt %d", pkg.PackageCode, pkg.PullStatus, pkg.PullStatus, pkg.Attempt)
	switch {
	case pkg.PullStatus == model.PullFail:
		text += fmt.Sprintf(", retry %d/%d at %s: %s", pkg.Retries, pkg.RetryLimit, when(pkg.NextRetryAt), pkg.Remark)
	case display.Submitting(pkg) || pkg.PullStatus == model.PullPulling && pkg.Progress != nil:
		text += ", " + string(pkg.Progress.Stage)
	case pkg.PullStatus == model.PullQueueing && pkg.Ahead != nil:
		text += fmt.Sprintf(", %d ahead", *pkg.Ahead)
	}
	if where := display.Cluster(pkg); where != "" && pkg.PullStatus != model.PullFail {
		text += ", " + where
	}
	return display.Text(text)
}
