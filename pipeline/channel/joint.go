package channel

import (
	"context"
	"sync"
)

// joints lets batches that are sent at the same moment share their round trips. None waits for company.
type joints struct {
	mu sync.Mutex
	// open is nil, or the joint that others may still join.
	open *joint
}

// joint is several batches that leave as one.
type joint struct {
	// stop is that of all its senders, so that none is cut short by another.
	stop     <-chan struct{}
	messages []message
	done     chan struct{}
	problems []Problem
	err      error
}

// send joins messages to a joint of up to most, if they may share one, or else begins one and runs hand for it.
// Others can join until hand gathers. An error is that of the whole joint.
func (js *joints) send(ctx context.Context, messages []message, shares bool, most int, hand func(gather func() []message) ([]Problem, error)) (own []Problem, _ error) {
	if !shares {
		return hand(func() []message { return messages })
	}
	js.mu.Lock()
	j := js.open
	leads := j == nil || j.stop != ctx.Done() || len(j.messages)+len(messages) > most
	if leads {
		j = &joint{stop: ctx.Done(), done: make(chan struct{})}
		js.open = j
	}
	first := len(j.messages)
	j.messages = append(j.messages, messages...)
	js.mu.Unlock()

	if leads {
		j.problems, j.err = hand(func() []message { return js.shut(j) })
		js.shut(j)
		close(j.done)
	}
	<-j.done
	for _, problem := range j.problems {
		if problem.Index -= first; 0 <= problem.Index && problem.Index < len(messages) {
			own = append(own, problem)
		}
	}
	return own, j.err
}

func (js *joints) shut(j *joint) []message {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.open == j {
		js.open = nil
	}
	return j.messages
}
