package push

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/policy"
	"crowdpick/store"
)

const (
	// maxFailedInARow batches are taken to mean that the channel is down.
	maxFailedInARow = 3
	// A receiver that asks for patience without a time gets leastPatience, doubled up to unnamedPatience.
	unnamedPatience = time.Minute

	awaitsAnswer = "another batch to the same people is under way, and its answer decides who may be contacted"
)

// errHalted ends a run whose push has been paused, held or ended.
var errHalted = errors.New("the push is no longer to be sent")

// run is one stretch of sending a push.
type run struct {
	*Pushes
	push   model.Push
	folder *folder
	outlet *Outlet
	// config is the one that the run last took up.
	config  *config.Config
	ids     ids
	mapping *mapping
	people  *ledger.Reader
	// gate stands before every batch, and fields is the mapping's and its own.
	gate   *policy.Gate
	fields []model.Column
	// wait is set once the run has ended with errWaits.
	wait policy.Wait
	// rivals is as of the time at which changed was rivalsOf.
	rivals   []rival
	rivalsOf <-chan struct{}
	// changed is closed by the first commit since the push was last read.
	changed <-chan struct{}
	// pausedUntil is set while a strategy has paused the channel.
	pausedUntil time.Time

	failedInARow int
	patience     time.Duration
	began        time.Time
	sent         int
}

// send works on a push's attempt until it has nobody left, or must stop.
func (p *Pushes) send(ctx context.Context, push model.Push, f *folder) error {
	r := &run{Pushes: p, push: push, folder: f, config: p.Config.Get(), ids: idsOf(push), mapping: newMapping(push), patience: leastPatience}
	if push.WaitsUntil.IsZero() { // One that has rested has its copy.
		r.show("copying the package")
	}
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		f.progress = nil
	}()
	if f.checked.attempt != push.Attempt || f.checked.config != r.config || push.WaitsUntil.IsZero() {
		f.checked = checked{attempt: push.Attempt, config: r.config}
	}
	err := r.sendAll(ctx)
	if errors.Is(err, errWaits) {
		return r.rest()
	} else if err != nil && ctx.Err() == nil && !errors.Is(err, errHalted) {
		p.Metrics.Failed("push", err)
		p.Log.Warn("a push cannot go on", "push", push.PushID, "cause", err)
		reason := model.Shorten(err.Error(), 2*maxReasonLetters)
		err = f.FailQueued(reason, reason)
	}
	var step store.Tally
	if err == nil {
		step.SentAttempt = push.Attempt
	}
	failpoint.At(failpoint.PushSent)
	settled, fault := p.settle(push.PushID, f, step)
	if err == nil && fault == nil {
		p.Log.Info("pushed", "push", push.PushID, "attempt", push.Attempt, "status", settled.PushStatus.String(), "counts", settled.Counts.String())
	}
	return errors.Join(err, fault)
}

// rest stores what the push waits for. A change meanwhile has found it awake, so it must look again.
func (r *run) rest() error {
	_, err := r.settle(r.push.PushID, r.folder, store.Tally{WaitsUntil: r.wait.Until, WaitsFor: r.wait.For})
	if err == nil && (!r.gate.Current() || r.config != r.Config.Get()) {
		err = r.Store.GatePush(r.push.PushID, r.push.Policies)
	}
	return err
}

// show says what the run is waiting for or, with "", that it sends.
func (r *run) show(waiting string) {
	progress := &model.PushProgress{PushID: r.push.PushID, Waiting: waiting}
	if r.sent > 0 {
		progress.PeoplePerSecond = float64(r.sent) / time.Since(r.began).Seconds()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.folder.progress = progress
}

func (r *run) sendAll(ctx context.Context) (err error) {
	var gone error
	r.outlet, gone = r.Lend(r.push.Channel)
	defer func() { r.outlet.Return() }()
	if err := r.folder.Begin(r.push.Attempt, r.push.Retries == 0, r.outlet == nil || r.outlet.Repeatable()); err != nil {
		return err
	}
	if gone != nil {
		return gone
	}
	if err := r.openGate(); err != nil {
		return err
	}
	if r.people, err = r.reader(ctx, r.push, r.folder); err != nil {
		return err
	}
	if err := r.skipKnown(ctx); err != nil {
		return err
	}
	for more := true; more && err == nil; {
		if more, err = r.sendNext(ctx); errors.Is(err, policy.ErrChanged) {
			more, err = true, nil
		}
	}
	if nobody := r.folder.TakeNobody(); err == nil && nobody != nil && r.outlet.Settings.Batch == 0 {
		// Whoever waits for the file learns that there is nobody.
		if _, err := r.outlet.Send(r.Sending, r.outgoing(nobody)); err != nil {
			return r.Store.NoticePush(r.push.PushID, "the empty file was not written: "+err.Error())
		}
	}
	return err
}

// followReload takes up, between batches, what a reload has changed. A run keeps its channel if that
// is gone or has become one that would treat the rest of the people differently.
func (r *run) followReload() {
	cfg := r.Config.Get()
	if cfg == r.config {
		return
	}
	r.config, r.gate, r.folder.checked = cfg, nil, checked{attempt: r.push.Attempt, config: cfg}
	newer, err := r.Lend(r.push.Channel)
	if was := r.outlet; err == nil && newer.Settings.Kind == was.Settings.Kind && newer.Repeatable() == was.Repeatable() &&
		(newer.Settings.Batch == 0) == (was.Settings.Batch == 0) && newer.Accepts(r.fields) == nil {
		r.outlet, newer = newer, was
	}
	newer.Return()
}

// stillWanted reads the push again if anything has been committed.
func (r *run) stillWanted(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if r.changed != nil {
		select {
		case <-r.changed:
		default:
			return nil
		}
	}
	r.changed = r.Store.Changed()
	now, err := r.Store.Push(r.push.PushID)
	if err == nil && (now.PushStatus != model.PushPushing || now.Paused || now.Hold != "") {
		return errHalted
	} else if err == nil {
		r.pausedUntil, err = r.Store.ChannelPausedUntil(r.push.Channel)
	}
	return err
}

// sendNext sends one batch, or waits for something that may let it.
func (r *run) sendNext(ctx context.Context) (more bool, _ error) {
	if err := r.stillWanted(r.Sending); err != nil {
		return false, err
	}
	r.followReload()
	if err := r.openGate(); err != nil {
		return false, err
	}
	if counts := r.folder.Counts(); counts.Pending == counts.Awaiting {
		return false, nil
	} else if ctx.Err() != nil {
		return false, context.Cause(ctx) // Only now, so that a push whose last batch was drained is finished.
	}
	if !r.pausedUntil.IsZero() {
		r.crew.setRank(r.push.PushID, noRank)
		r.idle(ctx, "a strategy has paused the channel until "+r.pausedUntil.Format(time.DateTime), nil)
		return true, nil
	}
	if !r.Clock.Now().Before(r.folder.checked.screenAt) {
		return true, r.skipListed(ctx)
	}
	if r.sent == 0 && len(r.push.Policies) > 0 {
		r.show("judging people by the policy")
	}
	repeats, settled, err := r.lineUp(ctx)
	if doubt, ok := errors.AsType[*policy.Unsettled](err); ok {
		r.idle(ctx, awaitsAnswer, doubt.Answered)
		return true, nil
	} else if err != nil || !settled {
		return true, err
	}
	return true, r.sendLined(ctx, repeats)
}

// idle waits for a commit, or for wake.
func (r *run) idle(ctx context.Context, why string, wake <-chan struct{}) {
	r.show(why)
	select {
	case <-wake:
	case <-r.changed:
	case <-ctx.Done():
	}
}

// awaitTurn claims the channel for so many people, or waits for something that may let it.
func (r *run) awaitTurn(ctx context.Context, rank, people int) (claimed bool, _ error) {
	if r.gate.Ranks() && rank != noRank {
		if err := r.findRivals(); err != nil {
			return false, err
		}
		if other, changed := r.crew.ahead(rank, r.rivals); other != 0 {
			r.crew.setRank(r.push.PushID, rank)
			r.idle(ctx, fmt.Sprintf("push %d has a higher rank, and goes first", other), changed)
			return false, nil
		}
	}
	until, why := r.outlet.Claim(r.Clock.Now(), people)
	if why != "" { // The receiver has asked for patience.
		rank = noRank
	}
	if r.crew.setRank(r.push.PushID, rank); until.IsZero() {
		return true, nil
	}
	ring, stop := r.Clock.Alarm(until)
	defer stop()
	r.idle(ctx, why, ring)
	return false, nil
}

// sendLined sends a batch of those who are lined up, if the gate and the channel let one go.
func (r *run) sendLined(ctx context.Context, repeats []ledger.Repeat) error {
	rank, ready, wait := r.gate.Next()
	if r.wait = wait; !ready && len(repeats) == 0 && !wait.None() {
		return errWaits
	} else if !ready {
		rank = noRank
	}
	counts, size := r.folder.Counts(), r.outlet.BatchSize()
	most := min(size, int(counts.Pending-counts.Awaiting))
	if claimed, err := r.awaitTurn(ctx, rank, most); !claimed {
		return err
	}
	admitted, err := r.admit(ctx, repeats, size)
	defer r.gate.Answered()
	if err != nil || admitted.batch == nil {
		if r.outlet.GiveBack(most); err == nil && !admitted.moved && admitted.answered != nil {
			r.idle(ctx, awaitsAnswer, admitted.answered)
			return nil
		}
		if r.wait = wait.Sooner(admitted.wait); err == nil && !ready && !admitted.moved && !r.wait.None() {
			return errWaits
		}
		return err
	}
	r.outlet.GiveBack(max(most-int(admitted.batch.People.GetCardinality()), 0))
	if r.sent == 0 {
		r.began = time.Now()
	}
	r.show("")
	err = r.deliver(admitted.batch)
	if gathered, _ := r.folder.untold.state(); err == nil && gathered >= maxUntold {
		err = r.tell()
	}
	return err
}

// deliver sends a batch and records the answer.
func (r *run) deliver(batch *ledger.Batch) error {
	outgoing := r.outgoing(batch)
	failpoint.At(failpoint.BatchJournalled)
	receipt, err := r.outlet.Send(r.Sending, outgoing)
	failpoint.At(failpoint.BatchAnswered)
	untaken, certain := errors.AsType[*channel.Untaken](err)
	if err != nil {
		r.Metrics.Failed("push", err)
	}
	switch {
	case err == nil:
		r.failedInARow, r.patience, r.sent = 0, leastPatience, r.sent+outgoing.Size
		var problems verdicts
		handed := int64(outgoing.Size)
		for _, problem := range receipt.Problems {
			row, err := batch.People.Select(uint32(problem.Index))
			if err != nil {
				return err
			}
			if problems.add(problem.Outcome, problem.Reason, row); problem.Outcome == model.OutcomeSkipped {
				handed--
			}
		}
		r.counters.handed.Add(handed, string(r.push.Channel))
		return r.folder.Taken(batch, receipt.Later, problems.list)
	case certain && untaken.Throttled:
		wait := untaken.RetryAfter
		if wait <= 0 {
			wait, r.patience = r.patience, min(2*r.patience, unnamedPatience)
		}
		r.outlet.HoldOff(r.Store.Now(), wait)
		return r.folder.NotTaken(batch, true, "")
	case certain && untaken.OfContent && outgoing.Size == 1 && !batch.Doubtful:
		// That is one person's failure, which must not stop the push.
		return r.folder.Taken(batch, false, []ledger.Verdict{{Outcome: model.OutcomeFailed, Reason: CleanReason(err.Error()), People: batch.People}})
	case !certain && r.Sending.Err() != nil:
		return context.Cause(r.Sending) // The next start takes the batch up, as after a kill.
	case !certain && !r.outlet.Repeatable():
		return r.folder.Taken(batch, false, []ledger.Verdict{{Outcome: model.OutcomeUnknown, Reason: CleanReason(err.Error()), People: batch.People}})
	}
	reason := CleanReason(err.Error())
	if err := r.folder.NotTaken(batch, certain, reason); err != nil {
		return err
	}
	switch _, action := r.folder.untold.state(); action {
	case model.ActionPause, model.ActionInterrupt, model.ActionCancel:
		r.failedInARow = 0
		return r.tell()
	case model.ActionIgnore:
		return nil // Nobody is passed over in silence without having been tried.
	}
	if r.failedInARow++; r.failedInARow == maxFailedInARow {
		return r.folder.FailQueued(fmt.Sprintf("not tried, after %d batches in a row failed with %s", maxFailedInARow, reason), reason)
	}
	return nil
}
