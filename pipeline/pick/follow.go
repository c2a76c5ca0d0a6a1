package pick

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
)

const (
	// searches is how often an execution is looked for before its submit is taken as lost. No match
	// is not proof while the request may still be on its way.
	searches = 4
	// forgottenPolls is how often in a row Azkaban may deny an execution, which a fault of its own database also makes it do.
	forgottenPolls = 60

	remarkLogBytes = 1500
	shownLogBytes  = 64 << 10

	codeExecution model.FailureCode = "azkaban.failed"
)

const remarkNoCallback = "no callback came; the execution succeeded and left its file"

var errNoAzkaban = model.Lasting("source.config", errors.New("the attempt is on the cluster, and the config has no [azkaban] any more; put it back"))

// execute takes an attempt on the cluster up where it stands, and sees it to its report.
func (p *Picker) execute(ctx context.Context, pkg model.Package, resumed bool, meter *meter) (err error) {
	if p.Azkaban == nil {
		return errNoAzkaban
	}
	id := pkg.OpenAttempt().Execution.ExecID
	meter.set(model.StageSubmitting, pkg.Counts, 0, 0)
	if !resumed {
		id, err = p.submit(ctx, pkg)
	} else if id == 0 {
		id, err = p.search(ctx, pkg)
	}
	if err != nil || id == 0 {
		return err
	}
	meter.set(model.StageExecuting, pkg.Counts, 0, 0)
	return p.follow(ctx, pkg, id)
}

// poll calls try now and at each interval, until it is done or ctx ends.
func (p *Picker) poll(ctx context.Context, try func() (done bool)) error {
	for {
		next := p.Clock.Now().Add(p.Config.Get().Azkaban.PollInterval.Duration)
		if try() {
			return nil
		} else if err := clock.Sleep(ctx, p.Clock, next); err != nil {
			return err
		}
	}
}

func (p *Picker) find(ctx context.Context, execution *model.Execution, since time.Time) (model.ExecID, error) {
	if execution.ExecID != 0 {
		return execution.ExecID, nil
	}
	return p.Azkaban.Find(ctx, execution.Project, execution.Flow, model.TokenParameter, execution.Token, since)
}

// search looks for an execution whose submit got no reply. It gives 0 if there is none, and the attempt was withdrawn.
func (p *Picker) search(ctx context.Context, pkg model.Package) (id model.ExecID, err error) {
	attempt, misses := pkg.OpenAttempt(), 0
	err = p.poll(ctx, func() bool {
		var fault error
		if id, fault = p.find(ctx, attempt.Execution, attempt.StartedAt); fault == nil {
			misses++
		} else if ctx.Err() == nil {
			p.block(pkg.Queue, fault)
		}
		return id != 0 || misses == searches
	})
	switch {
	case err != nil:
		return 0, err
	case id == 0:
		return 0, p.withdraw(ctx, pkg, errors.New("a submit got no reply, and Azkaban has no record of it"), true)
	}
	return id, p.accept(ctx, pkg, id)
}

// follow polls an execution, so that a callback that never comes costs one interval and not the timeout.
func (p *Picker) follow(ctx context.Context, pkg model.Package, id model.ExecID) error {
	denials := 0
	return p.poll(ctx, func() bool {
		status, err := p.Azkaban.Status(ctx, id)
		if denials++; !errors.Is(err, azkaban.ErrUnknownExecution) {
			denials = 0
		}
		switch {
		case denials >= forgottenPolls:
			err = p.reportFailure(pkg, fmt.Errorf("execution %d is no longer known to Azkaban; generate or retry the package", id))
		case err != nil || !status.Final():
			return false
		case status == azkaban.StatusSucceeded:
			err = p.reportFile(ctx, pkg, id)
		default:
			tail, _ := p.Azkaban.LogTail(ctx, id, remarkLogBytes) // The failure stands without it.
			err = p.reportFailure(pkg, fmt.Errorf("execution %d ended as %s; its log ends: %s", id, status, model.MaskText(strings.TrimSpace(tail))))
		}
		return err == nil || model.Overtaken(err)
	})
}

func (p *Picker) reportFailure(pkg model.Package, cause error) error {
	_, err := p.report(model.BySystem, model.Callback{PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, Success: new(false)}, model.Lasting(codeExecution, cause))
	return err
}

// reportFile stands in for the callback of an execution that succeeded.
func (p *Picker) reportFile(ctx context.Context, pkg model.Package, id model.ExecID) error {
	path := pkg.OpenAttempt().Execution.FTPPath
	if _, err := p.Files.Size(ctx, path); errors.Is(err, fs.ErrNotExist) {
		return p.reportFailure(pkg, fmt.Errorf("execution %d succeeded, but neither called back nor left its file at %s; check the flow's command and the executor's [ftp]", id, path))
	} else if err != nil {
		return err
	}
	found := model.Callback{PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, Success: new(true), FTPPath: path, Remark: remarkNoCallback}
	_, err := p.report(model.BySystem, found, nil)
	return err
}

// JobLog gives the end of the log of an attempt on the cluster.
func (p *Picker) JobLog(ctx context.Context, _ model.Caller, request model.LogRequest) (log model.JobLog, err error) {
	pkg, err := p.Store.Package(request.PackageCode)
	if err != nil {
		return log, err
	}
	if log.Attempt = request.Attempt; log.Attempt == 0 {
		log.Attempt = len(pkg.Attempts)
	}
	if log.Attempt < 1 || log.Attempt > len(pkg.Attempts) || pkg.Attempts[log.Attempt-1].Execution == nil || p.Azkaban == nil {
		return log, model.Errorf(model.CodeNotFound, "package %s has no log: only an attempt that has been submitted to the cluster has one", model.Quote(pkg.PackageName))
	}
	attempt := pkg.Attempts[log.Attempt-1]
	if log.ExecID, err = p.find(ctx, attempt.Execution, attempt.StartedAt); err != nil {
		return log, err
	} else if log.ExecID == 0 {
		return log, model.Errorf(model.CodeNotFound, "Azkaban has not accepted attempt %d of package %s, so there is no log", log.Attempt, model.Quote(pkg.PackageName))
	}
	status, err := p.Azkaban.Status(ctx, log.ExecID)
	if err != nil {
		return log, err
	}
	text, err := p.Azkaban.LogTail(ctx, log.ExecID, shownLogBytes)
	log.Status, log.Text = string(status), model.MaskText(text)
	return log, err
}
