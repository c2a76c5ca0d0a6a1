package push

import (
	"context"
	"errors"
	"os"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/ledger"
	"crowdpick/store"
)

const forgetRetryWait = time.Minute

// openLedger asks the store again, since a ledger that retention has removed would come back with everyone pending.
func (p *Pushes) openLedger(id model.PushID) (*ledger.Ledger, error) {
	push, err := p.Store.Push(id)
	if model.CodeOf(err) == model.CodeNotFound {
		return nil, model.Errorf(model.CodeRemoved, "%v", err)
	} else if err != nil {
		return nil, err
	} else if err := push.CheckDetailsKept(); err != nil {
		return nil, err
	}
	dir := ledger.Dir(p.Config.Get().Server.DataDir, id)
	opened, err := ledger.Open(dir, push.Counts, p.Store.Now)
	if !ledger.IsDamaged(err) || !push.Closing {
		return opened, err
	}
	p.Log.Warn("an ended push's journal is given up", "push", id, "cause", err)
	if err := ledger.Abandon(dir, push.Counts.Total, p.Store.Now); err != nil {
		return nil, err
	}
	p.Policies.Reread()
	return ledger.Open(dir, model.PushCounts{Total: push.Counts.Total, Pending: push.Counts.Total}, p.Store.Now)
}

// Forget handles a store.TimerForget.
func (p *Pushes) Forget(_ context.Context, timer store.Timer) error {
	id := timer.Push.PushID
	err := p.evict(id)
	if err == nil {
		err = os.RemoveAll(ledger.Dir(p.Config.Get().Server.DataDir, id))
	}
	if err != nil {
		p.Log.Warn("cannot remove the details of a push yet", "push", id, "cause", err)
		return p.Store.PostponeTimer(timer, forgetRetryWait)
	}
	p.Policies.Forget(bookName(id))
	return p.Store.ClearTimer(timer)
}

func (p *Pushes) evict(id model.PushID) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.folders[id]; f != nil && f.users > 0 {
		return errors.New("they are being read")
	} else if f != nil && f.Ledger != nil {
		f.Close()
	}
	delete(p.folders, id)
	return nil
}
