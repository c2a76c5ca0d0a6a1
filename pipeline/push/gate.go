package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/rows"
)

// errWaits ends a run all of whose people wait, so that it holds no sender.
var errWaits = errors.New("all who are left wait")

func bookName(id model.PushID) string { return fmt.Sprint("push ", id) }

func (p *Pushes) book(id model.PushID) *policy.Book { return p.Policies.Book(bookName(id)) }

// requestOf describes a push to the policies that stand before it now.
func (p *Pushes) requestOf(push model.Push) policy.Request {
	settings := p.Config.Get().Channels[push.Channel]
	return policy.Request{
		Policies: policy.Names(settings.Policy, push.Policy), Messaging: push.Messaging, Columns: push.Columns, KeyField: push.KeyField, Mails: settings.Kind == model.ChannelSMTP,
	}
}

// fieldsBehind gives all that a channel gets behind a gate, unless it cannot take that.
func fieldsBehind(gate *policy.Gate, outlet *Outlet, own []model.Column) ([]model.Column, error) {
	for _, extra := range gate.Fields() {
		if operation.Place(own, extra.Name) >= 0 {
			return nil, model.Invalid("channel", "the package's column %s has the name of what a policy chooses; give it another in the channel's fields", extra.Name)
		}
	}
	fields := slices.Concat(own, gate.Fields())
	if err := outlet.Accepts(fields); err != nil || outlet.Settings.Kind != model.ChannelSMTP {
		return fields, err
	}
	return fields, gate.Choices().Texts.Accepts(channel.TemplateFields(outlet.Settings, fields), gate.Templates())
}

// openGate takes up the policies as they are now.
func (r *run) openGate() (err error) {
	if r.gate != nil && r.gate.Current() {
		return nil
	}
	request := r.requestOf(r.push)
	request.Book, request.Patient = r.book(r.push.PushID), true
	if r.gate, err = r.Policies.Open(request); err == nil {
		r.fields, err = fieldsBehind(r.gate, r.outlet, r.mapping.fields)
	}
	if err != nil {
		return model.Lasting("push.policy", err)
	}
	err = r.noteOnce()
	if err != nil || r.push.WaitsUntil.IsZero() && slices.Equal(request.Policies, r.push.Policies) {
		return err
	}
	r.push.Policies, r.push.WaitsUntil = request.Policies, time.Time{}
	return r.Store.GatePush(r.push.PushID, request.Policies)
}

// noteOnce puts those of the gate's notes into the push's history that are not there yet.
func (r *run) noteOnce() (err error) {
	for _, note := range r.gate.Notes {
		if !slices.ContainsFunc(r.push.History, func(entry model.PushEntry) bool { return entry.Remark == note }) {
			r.push.History = append(r.push.History, model.PushEntry{Remark: note})
			err = errors.Join(err, r.Store.NoticePush(r.push.PushID, note))
		}
	}
	return err
}

func (r *run) skip(stops policy.Stops) error {
	for _, reason := range slices.Sorted(maps.Keys(stops)) {
		if err := r.folder.Skip(stops[reason], CleanReason(reason)); err != nil {
			return err
		}
	}
	return nil
}

// lineUp has the gate plan for those who are queued. It reports false if it has skipped some, so that the line has changed.
func (r *run) lineUp(ctx context.Context) (_ []ledger.Repeat, settled bool, _ error) {
	repeats, loose, err := r.folder.Line()
	if err != nil {
		return nil, false, err
	}
	bound := roaring.New()
	for _, repeat := range repeats {
		bound.Or(repeat.Concerned)
	}
	stops, err := r.outdated(bound)
	if err == nil && len(stops) == 0 {
		stops, err = r.gate.Plan(ctx, loose, bound, r.people.Each)
	}
	if err == nil {
		err = r.skip(stops)
	}
	return repeats, len(stops) == 0, err
}

// admission is the outcome of a turn at the gate. Without a batch or a wait, it has only skipped people.
type admission struct {
	batch *ledger.Batch
	wait  policy.Wait
	moved bool
	// answered is set if somebody waits for the answer to another batch.
	answered <-chan struct{}
}

// admit judges the next batch, and journals it in the same step. It gives it once that is on disk.
func (r *run) admit(ctx context.Context, repeats []ledger.Repeat, size int) (a admission, err error) {
	// A batch that has just failed again is tried after the others, so that it cannot block them.
	newAt := len(repeats)
	if r.failedInARow > 0 {
		newAt = 0
	}
	err = r.gate.Admit(ctx, func(turn *policy.Turn) (err error) {
		for _, repeat := range slices.Insert(repeats, newAt, ledger.Repeat{}) {
			if err = r.offer(turn, repeat, size, &a); err != nil || a.moved {
				break
			}
		}
		a.answered = turn.Awaits()
		return err
	})
	if err = cmp.Or(err, r.noteOnce()); err != nil || a.batch == nil {
		return a, err
	}
	return a, r.folder.Sync()
}

// offer tries one batch that has left before or, if that has no number, a new one.
func (r *run) offer(turn *policy.Turn, repeat ledger.Repeat, size int, a *admission) (err error) {
	var stops policy.Stops
	var wait policy.Wait
	next := repeat.Batch
	if next.Number == 0 {
		next.People, stops, err = turn.Fill(size, r.people.Each)
	} else {
		stops, wait, err = turn.OfferAgain(repeat.Concerned, r.people.Each)
	}
	if err == nil {
		err = r.skip(stops)
	}
	a.wait, a.moved = a.wait.Sooner(wait), len(stops) > 0
	if err != nil || !wait.None() || next.People.IsEmpty() || a.moved && next.Number != 0 {
		return err
	}
	var leaving *ledger.Set
	a.moved = true
	if a.batch, leaving, err = r.folder.Take(next); a.batch == nil {
		return err
	}
	turn.UnderWay(leaving)
	return turn.Leave(leaving, r.people.Each)
}

// past gives the pushes' part of the contact history.
func (p *Pushes) past(since time.Time) (all []policy.Past, _ error) {
	pushes, err := p.Store.PushesSince(since)
	for _, push := range pushes {
		request := policy.Request{Policies: push.Policies, Messaging: push.Messaging, Columns: push.Columns, KeyField: push.KeyField, Book: p.book(push.PushID)}
		all = append(all, policy.Past{Request: request, Each: func(ctx context.Context, since time.Time, use func(time.Time, uint32, rows.Row) error) error {
			err := p.withFolder(push, func(f *folder) error { return p.eachSent(ctx, push, f, since, use) })
			if err == nil || model.CodeOf(err) == model.CodeRemoved {
				return nil
			}
			return fmt.Errorf("push %d: %w", push.PushID, err)
		}})
	}
	return all, err
}

func (p *Pushes) eachSent(ctx context.Context, push model.Push, f *folder, since time.Time, use func(time.Time, uint32, rows.Row) error) error {
	sendings, err := f.SendingsSince(since)
	if err != nil || len(sendings) == 0 {
		return err
	}
	people, err := p.reader(ctx, push, f)
	for i := 0; i < len(sendings) && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			err = people.Each(sendings[i].People, func(at uint32, row rows.Row) error { return use(sendings[i].At, at, row) })
		}
	}
	return err
}
