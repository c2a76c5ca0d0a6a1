package output

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/route"
	"crowdpick/store"
)

const codeEvent model.FailureCode = "route.event"

const noAnswer = "no answer has come"

var errNobody = errors.New("it names nobody, or several, so oncePer cannot count it; set the route's key to a field that it has")

// parcel is events that leave together.
type parcel struct {
	id    model.BatchID
	items []*item
	// added describes what a policy has chosen for each.
	added   []model.Column
	choices channel.Choices
	// repeated is true if it has left before.
	repeated bool
	// gate is nil if it has passed none.
	gate *gate
	// withdrawn is that of a channel.Batch.
	withdrawn func(ctx context.Context, index int) (reason string, _ error)
	// left were not judged, since the first of them hangs on a batch under way. Its answer closes awaits.
	left   []*item
	awaits <-chan struct{}
}

// judgement is one batch's way past the unsubscribes, the limit and the policy.
type judgement struct {
	*call
	gate   *gate
	screen *screen
	quota  *quota
	parcel parcel
	// kept has the deliveries to store.
	kept []*store.Send
}

// judge gives those of some events that are to leave, once that is on disk, and the others their verdicts.
func (c *call) judge(items []*item) (_ *parcel, err error) {
	j := &judgement{call: c, parcel: parcel{items: make([]*item, 0, len(items))}}
	if items = j.sound(items); len(items) == 0 {
		return &j.parcel, nil
	}
	if j.gate, err = c.openGate(items); err != nil {
		return nil, err
	}
	if c.recorded || c.limit.burst > 0 {
		c.judging.Lock()
		defer c.judging.Unlock()
	}
	if j.screen, err = c.openScreen(j.gate); err != nil {
		return nil, err
	} else if j.quota, err = c.readQuota(items); err != nil {
		return nil, err
	}
	if j.gate == nil {
		err = j.offerAll(items, nil)
	} else {
		j.parcel.gate, j.parcel.added, j.parcel.choices = j.gate, j.gate.Fields(), j.gate.Choices()
		var release func()
		err = j.gate.Admit(c.ctx, func(turn *policy.Turn) error {
			c.writing.RLock()
			release = c.writing.RUnlock
			return j.offerAll(items, turn)
		})
		if release != nil {
			defer release()
		}
	}
	if err = j.keep(err); err != nil {
		return nil, err
	}
	c.limit.count(&c.window, j.quota.now, len(j.parcel.items))
	return &j.parcel, nil
}

// sound fails the events that the output or the limit cannot use, and gives the others.
func (j *judgement) sound(items []*item) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		err := j.sink.check(it)
		if it.row = nil; err == nil && j.limit.oncePer > 0 {
			if it.once = j.onceOf(j.reader.subject(it).Addressee); it.once == nil {
				err = errNobody
			}
		}
		if err != nil {
			j.give(it, failed(model.Lasting(codeEvent, err)))
		}
		return err != nil
	})
}

func (j *judgement) offerAll(items []*item, turn *policy.Turn) error {
	for i, it := range items {
		if err := j.offer(it, turn); err != nil {
			return err
		} else if j.parcel.awaits != nil {
			j.parcel.left = items[i:]
			break
		}
	}
	if turn == nil {
		return nil
	}
	j.noteInBook(j.kept)
	return j.leave(j.gate, turn, j.parcel.items)
}

func (j *judgement) offer(it *item, turn *policy.Turn) error {
	if j.screen != nil {
		if reason := j.screen.reason(j.reader.subject(it), j.route.Type); reason != "" {
			j.skip(it, reason)
			return nil
		}
	}
	verdict, refused := j.held[it.Key]
	if !refused {
		if verdict, refused = j.quota.refuses(it); verdict.Fate == model.FateWaiting && j.quota.daily > 0 {
			j.promise(verdict)
		}
	}
	if refused && verdict.Fate == model.FateDropped {
		j.skip(it, verdict.Reason)
		return nil
	} else if refused {
		j.give(it, verdict)
		return nil
	}
	if turn != nil {
		if passed, err := j.offerAtGate(it, turn); !passed {
			return err
		}
	}
	j.quota.take(it)
	if j.parcel.items = append(j.parcel.items, it); j.recorded {
		send := j.record(it, model.OutcomeUnknown, noAnswer)
		send.Tries, send.Left, send.Once, send.OncePer, send.OrderKey, send.Event = send.Tries+1, j.quota.now, it.once, j.limit.oncePer, it.Key, it.Body
		if turn != nil {
			send.Added, send.Marks = j.gate.AppendFields(nil, j.gate.row(it)).Strings(), append(send.Marks, policyMark(send.Policy))
		}
	}
	return nil
}

func (j *judgement) offerAtGate(it *item, turn *policy.Turn) (passed bool, _ error) {
	if it.before.Reached() {
		// An operator replays it, and its own first try must not stand in its way.
		own := roaring.BitmapOf(rowNumber(it.before.Number))
		j.book.Update(own, roaring.New())
		defer j.book.Update(own, own)
	}
	reason, wait, err := turn.Offer(rowNumber(j.number(it)), j.gate.row(it))
	switch {
	case reason != "":
		j.skip(it, reason)
	case turn.Awaits() != nil && j.quota.now.Sub(j.began) < ownPatience:
		j.parcel.awaits = turn.Awaits()
	case !wait.None():
		j.give(it, waiting(wait.Until, wait.For))
	}
	return err == nil && reason == "" && wait.None(), err
}

// number gives an event's delivery its number, if it has none.
func (j *judgement) number(it *item) uint64 {
	if it.send == nil && it.before != nil {
		it.send = new(*it.before)
	} else if it.send == nil {
		it.send = &store.Send{Number: j.numbered.Add(1), Came: j.quota.now, RouteDelivery: model.RouteDelivery{DeliveryID: it.deliveryID()}}
	}
	return it.send.Number
}

func (j *judgement) record(it *item, outcome model.Outcome, reason string) *store.Send {
	j.number(it)
	send, who := it.send, j.reader.subject(it).Addressee
	send.RouteID, send.Route, send.Output, send.Addressee = j.route.RouteID, j.route.Name, j.route.Output, who
	send.Outcome, send.Reason, send.Reported, send.Marks = outcome, reason, false, j.marksOf(j.route.RouteID, who)
	send.Policy, send.Type = j.sink.settings().Policy, j.route.Type
	j.kept = append(j.kept, send)
	return send
}

// skip drops an event. One that may have reached its person before stays unknown.
func (j *judgement) skip(it *item, reason string) {
	if j.give(it, dropped(reason)); j.recorded && !it.before.Reached() {
		j.record(it, model.OutcomeSkipped, push.CleanReason(reason))
	}
}

// dropped counts a reason under its stage.
func dropped(reason string) route.Verdict {
	stage, _, _ := strings.Cut(reason, ": ")
	return route.Verdict{Fate: model.FateDropped, Reason: stage}
}

// keep stores the judgement, unless it has failed. If nothing is stored, the places that it took are given back.
func (j *judgement) keep(err error) error {
	if !j.recorded {
		return err
	}
	var doubt *store.Doubt
	if p := &j.parcel; len(p.items) > 0 {
		doubt = &store.Doubt{Added: p.added}
		sum := xxh3.New()
		for _, it := range p.items {
			doubt.Members = append(doubt.Members, it.send.DeliveryID)
			_, _ = fmt.Fprintln(sum, it.send.DeliveryID, it.send.Tries)
		}
		p.id = model.BatchID(fmt.Sprintf("%sb%x", model.RouteDeliveryPrefix, sum.Sum128().Bytes()))
		if doubt.ID = p.id; !j.sink.Repeatable() {
			doubt = nil // Its events come again only if an operator replays them.
		}
		for i := 0; doubt != nil && i < len(p.items); i++ {
			p.items[i].send.Batch = p.id
		}
	}
	if err == nil && len(j.kept) > 0 {
		err = j.Store.KeepSends(j.kept, doubt)
	}
	for _, it := range j.parcel.items {
		if err != nil && !it.before.Reached() {
			j.book.Update(roaring.BitmapOf(rowNumber(it.send.Number)), roaring.New())
		}
	}
	return err
}
