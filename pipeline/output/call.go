package output

import (
	"cmp"
	"context"
	"errors"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/route"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

const (
	// ownPatience is how long a call waits in all for its route's rate and for others' batches, since the input's other routes wait with it.
	ownPatience = 2 * time.Second
	// channelPatience is the longest wait for a channel's turn. A slow channel is to slow its input.
	channelPatience = 30 * time.Second
)

// item is one event on its way.
type item struct {
	*route.Event
	// verdict is nil for a member of a repeated batch that the call was not given.
	verdict *route.Verdict
	read    *subject
	row     rows.Row
	once    []byte
	// before is what was recorded of it when the call began, and send what is recorded now.
	before, send *store.Send
}

func (it *item) deliveryID() model.DeliveryID {
	if it.send != nil {
		return it.send.DeliveryID
	}
	return model.DeliveryID(model.RouteDeliveryPrefix + it.ID.String())
}

// call is one use of Deliver.
type call struct {
	*Outputs
	*state
	ctx    context.Context
	hurry  <-chan struct{}
	route  model.Route
	limit  limit
	sink   sink
	reader *reader
	// recorded is true if each event gets a delivery in the store.
	recorded bool
	began    time.Time
	verdicts []route.Verdict
	// held has the verdict of each key with an event that has not gone. Its later events must not overtake that.
	held map[string]route.Verdict
	// underWay is the gate of a batch that has had no answer.
	underWay *gate
}

func (c *call) decide(items []*item, verdict route.Verdict) {
	for _, it := range items {
		c.give(it, verdict)
	}
}

func (c *call) give(it *item, verdict route.Verdict) {
	if it.verdict == nil {
		return
	}
	*it.verdict = verdict
	if it.Key != "" && (verdict.Fate == model.FateWaiting || verdict.Fate == model.FateFailed && verdict.Passing) {
		if c.held == nil {
			c.held = map[string]route.Verdict{}
		}
		verdict.Unknown = false
		c.held[it.Key] = verdict
	}
}

// deliver sends batch after batch. With a verdict, it has stopped before the rest, of which none was sent now.
func (c *call) deliver(items []*item) (rest []*item, stop *route.Verdict) {
	if name, isChannel := c.route.Output.Channel(); isChannel {
		if until, err := c.Store.ChannelPausedUntil(name); err != nil {
			return items, new(failed(err))
		} else if !until.IsZero() {
			return items, new(waiting(until, "a strategy has paused the channel"))
		}
	}
	if c.recorded {
		items, stop = c.recall(items)
	}
	if p := c.promised.Load(); p != nil && p.version == c.route.Version && c.began.UnixMilli() < p.Until.UnixMilli() {
		stop = cmp.Or(stop, new(p.Verdict))
	}
	for stop == nil && len(items) > 0 {
		var size int
		if size, stop = c.awaitRate(min(len(items), c.sink.BatchSize())); stop != nil {
			break
		}
		size = c.alike(items[:c.inOrder(items[:size])])
		if stop = c.awaitTurn(size); stop == nil {
			var left []*item
			left, stop = c.sendBatch(items[:size])
			items = items[size-len(left):]
			copy(items, left)
		}
		select {
		case <-c.hurry:
			stop = cmp.Or(stop, new(waiting(time.Time{}, "the route's change")))
		default:
		}
	}
	return items, stop
}

// promise is a turn that is kept for the events which wait on disk. Later ones could otherwise sleep until it, and
// take it first, time after time.
type promise struct {
	route.Verdict
	version int
}

func (c *call) promise(wait route.Verdict) *route.Verdict {
	c.promised.Store(&promise{wait, c.route.Version})
	return &wait
}

// inOrder gives how many of some events, from the first on, can go together. A webhook or a mail server may fail one
// event and take the next, so there a batch has each key once.
func (c *call) inOrder(items []*item) int {
	if c.sink.settings().Kind != model.ChannelWebhook && !c.sink.mails() {
		return len(items)
	}
	keys := map[string]bool{}
	for i, it := range items {
		if keys[it.Key] {
			return i
		}
		keys[it.Key] = it.Key != ""
	}
	return len(items)
}

// sleep reports false if the call is to end first.
func (c *call) sleep(until time.Time) bool { return c.await(nil, until) }

// await is a sleep that a signal cuts short.
func (c *call) await(signal <-chan struct{}, until time.Time) bool {
	ring, stop := c.Clock.Alarm(until)
	defer stop()
	select {
	case <-ring:
		return true
	case <-signal:
		return true
	case <-c.hurry:
	case <-c.ctx.Done():
	}
	return false
}

// awaitRate gives how many of so many the route's rate lets go. Those whom it is to drop go on to be judged.
func (c *call) awaitRate(size int) (int, *route.Verdict) {
	for c.limit.burst > 0 && !c.limit.drops() {
		c.judging.Lock()
		room, until := c.limit.room(&c.window, c.Store.Now())
		c.judging.Unlock()
		if room > 0 {
			return min(size, room), nil
		} else if until.Sub(c.began) > ownPatience || !c.sleep(until) {
			return 0, c.promise(waiting(until, "the route's "+model.DroppedByRate))
		}
	}
	return size, nil
}

func (c *call) awaitTurn(size int) *route.Verdict {
	for c.ctx.Err() == nil {
		now := c.Store.Now()
		until, why := c.sink.Claim(now, size)
		if until.IsZero() {
			return nil
		} else if why == "" {
			why = "the channel's rate"
		}
		if until.Sub(now) > channelPatience || !c.sleep(until) {
			return c.promise(waiting(until, why))
		}
	}
	return new(waiting(time.Time{}, "the server's next start"))
}

// sendBatch gives each of some events a verdict, but for those left to be judged again. It gives one too if the next
// batch is not to be tried.
func (c *call) sendBatch(items []*item) (left []*item, stop *route.Verdict) {
	defer c.answered()
	p, err := c.judge(items)
	for errors.Is(err, policy.ErrChanged) {
		p, err = c.judge(items)
	}
	if err != nil {
		c.sink.GiveBack(len(items))
		verdict := failed(err)
		if c.decide(items, verdict); verdict.Passing {
			return nil, &verdict
		}
		return nil, nil
	}
	if c.sink.GiveBack(len(items) - len(p.items)); len(p.items) > 0 {
		return p.left, c.hand(p)
	} else if len(p.left) > 0 {
		c.await(p.awaits, c.began.Add(ownPatience))
	}
	return p.left, nil
}
