package output

import (
	"errors"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/route"
	"crowdpick/store"
)

// The codes of one event that its receiver did not take.
const (
	codeFailed   model.FailureCode = "route.failed"
	codeRejected model.FailureCode = "route.rejected"
	codeUnknown  model.FailureCode = "route.unknown"
)

// result is what became of one event of a batch.
type result struct {
	outcome model.Outcome
	reason  string
	verdict route.Verdict
}

// answer is what became of a batch: all, but for those who have their own.
type answer struct {
	all result
	own map[int]result
	// inDoubt is true if it can only go again as it is.
	inDoubt bool
}

func (a answer) of(at int) result {
	if own, differs := a.own[at]; differs {
		return own
	}
	return a.all
}

func unknown(reason string) route.Verdict {
	return route.Verdict{Fate: model.FateFailed, Reason: string(codeUnknown) + ": " + reason, Unknown: true}
}

func taken(receipt channel.Receipt) answer {
	a := answer{all: result{outcome: model.OutcomeDelivered, verdict: route.Verdict{Fate: model.FateOut}}, own: map[int]result{}}
	if receipt.Later {
		a.all.outcome = model.OutcomePending
	}
	for _, problem := range receipt.Problems {
		own := result{outcome: problem.Outcome, reason: push.CleanReason(problem.Reason)}
		switch problem.Outcome {
		case model.OutcomeRejected:
			own.verdict = route.Verdict{Fate: model.FateFailed, Reason: string(codeRejected) + ": " + own.reason}
		case model.OutcomeSkipped:
			own.verdict = dropped(problem.Reason)
		case model.OutcomeUnknown:
			own.verdict = unknown(own.reason)
		default:
			own.verdict = route.Verdict{Fate: model.FateFailed, Reason: string(codeFailed) + ": " + own.reason, Passing: true}
		}
		a.own[problem.Index] = own
	}
	return a
}

func (c *call) notTaken(p *parcel, err error) answer {
	a := answer{all: result{model.OutcomeFailed, push.CleanReason(err.Error()), failed(err)}}
	untaken, certain := errors.AsType[*channel.Untaken](err)
	if !certain || p.repeated {
		a.all.outcome, a.all.verdict.Unknown, a.inDoubt = model.OutcomeUnknown, true, c.sink.Repeatable()
	}
	if certain && untaken.Throttled {
		a.all.verdict = waiting(c.sink.HoldOff(c.Store.Now(), untaken.RetryAfter), "the receiver asks for patience")
	}
	return a
}

// hand sends a batch, and records the answer. It gives a verdict if the next batch is not to be tried.
func (c *call) hand(p *parcel) (stop *route.Verdict) {
	p.withdrawn = c.withdrawn(p)
	receipt, err := c.sink.send(c.ctx, p)
	a := taken(receipt)
	if err != nil {
		c.Metrics.Failed("route", err)
		a = c.notTaken(p, err)
		// A receiver that objects to what a batch holds may well take the next.
		if untaken, certain := errors.AsType[*channel.Untaken](err); !certain || !untaken.OfContent || p.repeated {
			stop = new(a.all.verdict)
			stop.Unknown = false
		}
	}
	if c.recorded {
		if err := c.settle(p, a); err != nil {
			stop = new(failed(err))
			a = answer{all: result{verdict: *stop}}
			a.all.verdict.Unknown = true
		}
	}
	for i, it := range p.items {
		c.give(it, a.of(i).verdict)
	}
	return stop
}

func (c *call) settle(p *parcel, a answer) error {
	ids, answered := make([]model.DeliveryID, len(p.items)), p.id
	for i, it := range p.items {
		ids[i] = it.send.DeliveryID
	}
	if a.inDoubt {
		answered = ""
	}
	sends, err := c.Store.AmendSends(ids, answered, func(at int, send *store.Send) {
		// A quick receiver's late result comes before its answer is stored.
		if own := a.of(at); !send.Reported {
			send.Outcome, send.Reason = own.outcome, own.reason
		}
		// A replay that fails does not undo what its first try may have done.
		if before := p.items[at].before; before.Reached() && !send.Reached() && !send.Reported {
			send.Outcome, send.Reason = before.Outcome, before.Reason
		}
		if p.repeated {
			send.Tries++
		}
		if !a.inDoubt {
			send.Batch = ""
		}
	})
	if err == nil {
		c.noteInBook(sends)
	}
	return err
}
