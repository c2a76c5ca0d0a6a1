package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/rows"
)

const (
	codeRefused model.FailureCode = "load.refused"
	// patience is the wait for a receiver that asks for some, and does not say how much.
	patience = time.Second
)

// channelWriter sends one batch at a time, so rows arrive in order.
type channelWriter struct {
	*attempt
	sender   channel.Sender
	settings config.Channel
	written  layout
	columns  []model.Column
	// next is the earliest time for another batch.
	next time.Time
}

func (a *attempt) openChannel(written layout) (_ writer, err error) {
	w := &channelWriter{attempt: a, settings: a.config.Channels[a.spec.To.Channel], written: written}
	for _, f := range written.fields {
		w.columns = append(w.columns, f.Column)
	}
	if written.at(channel.LoadField) >= 0 {
		return nil, fmt.Errorf("the channel adds a field named %s itself; give the column another name in the load's fields", channel.LoadField)
	} else if w.sender, err = channel.Open(a.config, a.spec.To.Channel); err != nil {
		return nil, err
	} else if err := w.sender.Accepts(w.columns); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *channelWriter) close() { w.sender.Close() }

func (w *channelWriter) habits() habits {
	return habits{batchRows: min(cmp.Or(w.settings.Batch, bulkRows), w.settings.RowsASecond()), resumable: true}
}

func (*channelWriter) finish(context.Context, *model.LoadProgress) (string, error) { return "", nil }

// identify makes ids of what is sent and where it came from, so that a repeat has the same ids, and nothing else has.
func (w *channelWriter) identify(origins []origin, people []rows.Row) (id model.BatchID, deliveries [][]byte) {
	var whole xxh3.Hasher
	var text []byte
	run := w.record.Run.Run
	if w.record.Live {
		run = 0 // Its runs go on from each other.
	}
	for i, row := range people {
		text = fmt.Appendf(text[:0], "%d %s %q", run, origins[i].of, row)
		deliveries = append(deliveries, fmt.Appendf(nil, "%s-%d-%016x", w.record.Name, origins[i].line, xxh3.Hash(text)))
		_, _ = whole.Write(deliveries[i])
	}
	return model.BatchID(fmt.Sprintf("%s-%012d-%016x", w.record.Name, origins[0].line, whole.Sum64())), deliveries
}

func (w *channelWriter) write(ctx context.Context, b *batch) ([]refusal, error) {
	people, isJSON := b.Rows(), w.written.isJSON && w.settings.Kind != model.ChannelFTP
	for i := 0; i < len(people) && w.written.isJSON && !isJSON; i++ {
		asText(people[i])
	}
	id, deliveries := w.identify(b.origins, people)
	receipt, err := w.send(ctx, channel.Batch{
		Load: w.record.Name, ID: id, Fields: w.columns, KeyAt: w.written.at(w.written.key), IsJSON: isJSON, HasHead: true, Size: len(people),
		People: func(use func([]byte, rows.Row) error) (err error) {
			for i := 0; i < len(people) && err == nil; i++ {
				err = use(deliveries[i], people[i])
			}
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	// Only a rejection is final. To go on past any other row would lose it.
	if at := slices.IndexFunc(receipt.Problems, func(p channel.Problem) bool { return p.Outcome != model.OutcomeRejected }); at >= 0 {
		problem := receipt.Problems[at]
		return nil, model.Passing(codeRefused, fmt.Errorf("%s has not taken row %d of batch %s: %s; check it", w.sender.Target(), problem.Index+1, id, model.MaskText(problem.Reason)))
	}
	var refusals []refusal
	for _, problem := range receipt.Problems {
		refusals = append(refusals, refusal{problem.Index, "the receiver rejects it: " + model.MaskText(problem.Reason)})
	}
	return refusals, nil
}

// send keeps to the channel's rate, and waits as long as the receiver asks.
func (w *channelWriter) send(ctx context.Context, b channel.Batch) (channel.Receipt, error) {
	for {
		if w.next.After(w.Clock.Now()) {
			if err := clock.Sleep(ctx, w.Clock, w.next); err != nil {
				return channel.Receipt{}, err
			}
		}
		if w.settings.Rate > 0 {
			w.next = w.Clock.Now().Add(time.Duration(float64(b.Size) / w.settings.Rate * float64(time.Second)))
		}
		receipt, err := w.sender.Send(ctx, b)
		untaken, is := errors.AsType[*channel.Untaken](err)
		if !is || !untaken.Throttled {
			return receipt, err
		}
		w.next = w.Clock.Now().Add(max(untaken.RetryAfter, patience))
	}
}
