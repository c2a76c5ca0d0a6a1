package output

import (
	"errors"
	"slices"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/route"
	"crowdpick/store"
)

// repeated is why an event is dropped whose id has gone out before.
const repeated = "repeated"

// claim gives the events that are in no other call, and keeps them from any until they are released.
func (c *call) claim(items []*item) []*item {
	return slices.DeleteFunc(items, func(it *item) bool {
		_, busy := c.busy.LoadOrStore(it.ID, struct{}{})
		if busy {
			c.give(it, waiting(c.Store.Now().Add(time.Second), "an event of the same id"))
		}
		return busy
	})
}

func (c *call) release(items []*item) {
	for _, it := range items {
		c.busy.Delete(it.ID)
	}
}

func (c *call) readBefore(items []*item) error {
	ids := make([]model.DeliveryID, len(items))
	for i, it := range items {
		ids[i] = it.deliveryID()
	}
	sends, err := c.Store.Sends(ids)
	for i, it := range items {
		it.before = sends[i]
	}
	return err
}

func inDoubt(it *item) bool {
	return it.before != nil && it.before.Batch != "" && !it.before.Reported
}

// recall deals with the events that have been here before, and gives those that are yet to be judged.
func (c *call) recall(items []*item) (fresh []*item, stop *route.Verdict) {
	err := c.readBefore(items)
	if err == nil && slices.ContainsFunc(items, inDoubt) {
		c.repeating.Lock()
		defer c.repeating.Unlock()
		err = c.readBefore(items) // Another call may have repeated the batch meanwhile.
	}
	if err != nil {
		return items, new(failed(err))
	}
	for _, it := range items {
		switch {
		case it.verdict.Fate != "": // It has gone with an earlier one's batch.
		case inDoubt(it) && stop != nil:
			verdict := *stop
			verdict.Unknown = verdict.Fate == model.FateFailed
			c.give(it, verdict)
		case inDoubt(it):
			stop = c.repeat(it.before.Batch, items)
		case it.before == nil || it.before.Outcome != model.OutcomeDelivered && it.before.Outcome != model.OutcomePending:
			fresh = append(fresh, it)
		case it.At.After(it.before.Came):
			c.give(it, dropped(repeated))
		default:
			c.give(it, route.Verdict{Fate: model.FateOut})
		}
	}
	return fresh, stop
}

// repeat sends a batch without an answer again, with the same id and the same events, also those that the call was not given.
func (c *call) repeat(id model.BatchID, items []*item) *route.Verdict {
	defer c.answered()
	given := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !inDoubt(it) || it.before.Batch != id })
	p, obstacle, err := c.rebuild(id, given)
	var wait policy.Wait
	var stop *route.Verdict
	if err == nil && obstacle == "" {
		if stop = c.awaitTurn(len(p.items)); stop == nil {
			obstacle, wait, err = c.judgeAgain(p)
		}
	}
	if err == nil && obstacle != "" {
		if err = c.giveUp(id, given, obstacle); err == nil {
			return nil
		}
	}
	switch {
	case err != nil:
		verdict := failed(err)
		stop, verdict.Unknown = new(verdict), true
		c.decide(given, verdict)
		return stop
	case !wait.None():
		stop = new(waiting(wait.Until, wait.For))
	case stop == nil:
		return c.hand(p)
	}
	c.decide(given, *stop)
	return stop
}

// rebuild reads a batch as it left, or says why it cannot leave again.
func (c *call) rebuild(id model.BatchID, given []*item) (_ *parcel, obstacle string, _ error) {
	doubt, err := c.Store.SendDoubt(id)
	if err != nil || doubt == nil || !c.sink.Repeatable() {
		return nil, "its batch has no answer, and cannot be sent again as it was", err
	}
	sends, err := c.Store.Sends(doubt.Members)
	if err != nil || slices.ContainsFunc(sends, func(send *store.Send) bool { return send == nil || send.Output != c.route.Output || send.Batch != id }) {
		return nil, "its batch has no answer, and the route or the batch has changed since", err
	}
	own := map[model.DeliveryID]*route.Verdict{}
	for _, it := range given {
		own[it.before.DeliveryID] = it.verdict
	}
	p := &parcel{id: id, added: doubt.Added, repeated: true}
	for _, send := range sends {
		read := c.reader.readStored(send)
		event := &route.Event{Key: send.OrderKey, At: send.Came, Body: send.Event, Fields: read.fields}
		p.items = append(p.items, &item{Event: event, verdict: own[send.DeliveryID], read: read, send: send})
	}
	return p, "", nil
}

// judgeAgain holds a repeat to the unsubscribes and the policy of now. Its places in the limit are still its own.
func (c *call) judgeAgain(p *parcel) (obstacle string, wait policy.Wait, _ error) {
	const stopped = "its batch has no answer, and holds somebody who must not be contacted any more"
	g, err := c.openGate(p.items)
	if err != nil || g == nil {
		return "", wait, err
	}
	screen, err := c.openScreen(g)
	if err != nil {
		return "", wait, err
	} else if screen != nil && slices.ContainsFunc(p.items, func(it *item) bool { return screen.reason(it.read, it.send.Type) != "" }) {
		return stopped, wait, nil
	}
	err = g.Admit(c.ctx, func(turn *policy.Turn) error {
		stops, own, err := turn.OfferAgain(g.rowsOf(p.items))
		if wait = own; len(stops) > 0 {
			obstacle = stopped
		} else if err == nil && wait.None() {
			err = c.leave(g, turn, p.items)
		}
		return err
	})
	if errors.Is(err, policy.ErrChanged) {
		return "", policy.Wait{Until: c.Store.Now(), For: err.Error()}, nil
	}
	return obstacle, wait, err
}

// giveUp leaves some events of a batch unknown. Only an operator's replay sends them again.
func (c *call) giveUp(id model.BatchID, given []*item, why string) error {
	ids := make([]model.DeliveryID, len(given))
	for i, it := range given {
		ids[i] = it.before.DeliveryID
	}
	_, err := c.Store.AmendSends(ids, id, func(_ int, send *store.Send) { send.Batch, send.Reason = "", why })
	if err == nil {
		c.decide(given, unknown(why))
	}
	return err
}

// Withdraw implements route.Outputs. The others of such a batch can then go only as unknown.
func (o *Outputs) Withdraw(events []route.EventID) error {
	const atOnce = 1000
	for some := range slices.Chunk(events, atOnce) {
		ids := make([]model.DeliveryID, len(some))
		for i, id := range some {
			ids[i] = model.DeliveryID(model.RouteDeliveryPrefix + id.String())
		}
		if _, err := o.Store.AmendSends(ids, "", func(_ int, send *store.Send) { send.Batch = "" }); err != nil {
			return err
		}
	}
	return nil
}
