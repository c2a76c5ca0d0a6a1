package push

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

const (
	// idleFolders is how many ledgers stay open unused, so that each late result need not replay one.
	idleFolders = 64
	// settledFor keeps a push on the feed after its counts moved, for longer than the feed takes to look.
	settledFor = time.Second
)

// folder is a push's open ledger.
type folder struct {
	*ledger.Ledger
	opening sync.Mutex
	// settling keeps an older tally from being stored after a newer.
	settling sync.Mutex
	untold   untold
	// checked belongs to whoever sends the push.
	checked checked

	// These are guarded by the mutex of Pushes. progress is set while the push is being sent.
	users    int
	lastUse  int64
	progress *model.PushProgress
	settled  time.Time
}

// withFolder runs work on a push's ledger.
func (p *Pushes) withFolder(push model.Push, work func(*folder) error) (err error) {
	if err := push.CheckDetailsKept(); err != nil {
		return err
	}
	p.mu.Lock()
	f := p.folders[push.PushID]
	if f == nil {
		f = &folder{}
		p.folders[push.PushID] = f
	}
	p.uses++
	f.users, f.lastUse = f.users+1, p.uses
	p.mu.Unlock()
	defer p.release(f)

	f.opening.Lock()
	if f.Ledger == nil {
		if f.Ledger, err = p.openLedger(push.PushID); err == nil {
			f.Judge, f.OnlyDoubtful = p.judge(push, f), push.Hourly
			f.Watch(p.book(push.PushID).Update)
		}
	}
	f.opening.Unlock()
	if err != nil {
		return err
	}
	return work(f)
}

func (p *Pushes) release(f *folder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.users--
	idle := slices.DeleteFunc(slices.Collect(maps.Keys(p.folders)), func(id model.PushID) bool { return p.folders[id].users > 0 })
	if len(idle) <= idleFolders {
		return
	}
	oldest := slices.MinFunc(idle, func(a, b model.PushID) int { return cmp.Compare(p.folders[a].lastUse, p.folders[b].lastUse) })
	if p.folders[oldest].Ledger != nil {
		p.folders[oldest].Close()
	}
	delete(p.folders, oldest)
}

// reader gives access to a push's rows, which it copies from the package the first time.
func (p *Pushes) reader(ctx context.Context, push model.Push, f *folder) (*ledger.Reader, error) {
	err := f.Fetch(func(use func(lines [][]byte) error) error {
		pkg, err := p.Store.Package(push.PackageCode)
		if model.CodeOf(err) == model.CodeNotFound {
			return model.Errorf(model.CodeNotFound, "push %d never began, and its package has been deleted, so its people are no longer known", push.PushID)
		} else if err != nil {
			return err
		}
		return files.EachRun(ctx, p.Files, pkg, 1, func(_ []rows.Row, lines [][]byte) error { return use(lines) })
	})
	return f.Reader(len(push.Columns)), err
}

// withBudget runs work, which compares people in memory and a folder, once it is its turn.
func (p *Pushes) withBudget(ctx context.Context, work func(dir string) error) error {
	if err := p.comparing.Take(ctx); err != nil {
		return err
	}
	defer p.comparing.Release()
	dir, err := os.MkdirTemp(p.Config.Get().Server.WorkDir(), "push-*")
	if err != nil {
		return files.LocalFailure("spool", err)
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

// settle stores where a push's people stand, and so moves its status. step says what has just finished.
func (p *Pushes) settle(id model.PushID, f *folder, step store.Tally) (_ model.Push, err error) {
	f.settling.Lock()
	defer f.settling.Unlock()
	step.Rulings = f.untold.take()
	defer func() {
		if err != nil {
			f.untold.add(step.Rulings...)
		}
	}()
	standing, settings := f.Standing(), p.Config.Get().Push
	if err := f.Sync(); err != nil {
		return model.Push{}, err
	}
	step.Counts, step.Reasons, step.Fault = standing.Counts, standing.Reasons, fault(standing, settings.RejectedPercent)
	step.Retry, step.RetryLimit, step.RetryAfter, step.RetryDue = standing.Retry.Number, standing.Retry.Limit, standing.Retry.Wait, standing.Retry.Due
	standing.Counts.Failed -= standing.Ignored
	step.Ignored, step.ResultWait = fault(standing, settings.RejectedPercent) == "", settings.ResultWait.Duration
	p.mu.Lock()
	f.settled = time.Now()
	p.mu.Unlock()
	before, err := p.Store.Push(id)
	if err != nil {
		return before, err
	}
	after, err := p.Store.SettlePush(id, step)
	if err == nil {
		p.counters.settled(before, after)
	}
	if err == nil && after.PushStatus != model.PushPushing {
		p.Policies.Shelve(p.book(id))
	}
	return after, err
}

// fault says why a push counts as failed, or is empty.
func fault(standing ledger.Standing, rejectedPercent float64) string {
	counts := standing.Counts
	commonest := func(outcome model.Outcome) string {
		if at := slices.IndexFunc(standing.Reasons, func(reason model.ReasonCount) bool { return reason.Outcome == outcome }); at >= 0 {
			return standing.Reasons[at].Reason
		}
		return ""
	}
	switch sent := counts.Total - counts.Skipped; {
	case counts.Failed > 0:
		return fmt.Sprintf("push.failed: %d of %d were not reached, most often for: %s", counts.Failed, sent, commonest(model.OutcomeFailed))
	case float64(counts.Rejected)*100 > rejectedPercent*float64(sent):
		return fmt.Sprintf("push.rejected: %d of %d were refused for good, which is over %g%%, most often for: %s", counts.Rejected, sent, rejectedPercent, commonest(model.OutcomeRejected))
	}
	return ""
}

// closeOut accounts for those whom an ended push has left.
func (p *Pushes) closeOut(push model.Push) (closed model.Push, err error) {
	err = p.withFolder(push, func(f *folder) (err error) {
		if push.EndedInDoubt {
			if err := f.MayHaveSent("the push was restored from a backup, and may have reached them since"); err != nil {
				return err
			}
			p.Policies.Reread()
		}
		if err = f.End(); err == nil {
			closed, err = p.settle(push.PushID, f, store.Tally{Closed: true})
		}
		return err
	})
	return closed, err
}

// live gives a push that is being sent its counts of now.
func (p *Pushes) live(push model.Push) model.Push {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.folders[push.PushID]; f != nil && f.progress != nil && push.PushStatus == model.PushPushing {
		standing := f.Standing()
		push.Counts, push.Reasons, push.Progress = standing.Counts, standing.Reasons, new(*f.progress)
		push.Progress.Counts = push.Counts
		push.CountFunnel()
	}
	return push
}

// Progress gives the state of every push whose counts are moving.
func (p *Pushes) Progress() (moving []model.PushProgress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, f := range p.folders {
		progress := model.PushProgress{PushID: id}
		if f.progress != nil {
			progress = *f.progress
		} else if time.Since(f.settled) > settledFor {
			continue
		}
		progress.Counts = f.Counts()
		moving = append(moving, progress)
	}
	return moving
}
