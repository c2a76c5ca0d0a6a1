package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/rows"
)

const codeRefused model.FailureCode = "load.refused"

// channelWriter sends one batch at a time, so rows arrive in order.
type channelWriter struct {
	*attempt
	outlet  *push.Outlet
	written layout
	columns []model.Column
}

func (a *attempt) openChannel(written layout) (writer, error) {
	if written.at(channel.LoadField) >= 0 {
		return nil, fmt.Errorf("the channel adds a field named %s itself; give the column another name in the load's fields", channel.LoadField)
	}
	name := a.spec.To.Channel
	outlet, err := a.Lend(name)
	// Only the attempt's own config has checked that the channel contacts nobody.
	if err != nil || !reflect.DeepEqual(outlet.Settings, a.config.Channels[name]) {
		outlet.Return()
		return nil, model.Passing(codeConfig, fmt.Errorf("a reload changed the channel %s as the load began", name))
	}
	w := &channelWriter{attempt: a, outlet: outlet, written: written}
	for _, f := range written.fields {
		w.columns = append(w.columns, f.Column)
	}
	if err := outlet.Accepts(w.columns); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *channelWriter) close() { w.outlet.Return() }

func (w *channelWriter) habits() habits {
	return habits{batchRows: min(cmp.Or(w.outlet.Settings.Batch, bulkRows), w.outlet.Settings.RowsASecond()), resumable: true}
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
	people, isJSON := b.Rows(), w.written.isJSON && w.outlet.Settings.Kind != model.ChannelFTP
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
		return nil, model.Passing(codeRefused, fmt.Errorf("%s has not taken row %d of batch %s: %s; check it", w.outlet.Target(), problem.Index+1, id, model.MaskText(problem.Reason)))
	}
	var refusals []refusal
	for _, problem := range receipt.Problems {
		refusals = append(refusals, refusal{problem.Index, "the receiver rejects it: " + model.MaskText(problem.Reason)})
	}
	return refusals, nil
}

// send waits for the channel's turn, and for as long as the receiver asks.
func (w *channelWriter) send(ctx context.Context, b channel.Batch) (channel.Receipt, error) {
	for {
		if until, _ := w.outlet.Claim(w.Clock.Now(), b.Size); !until.IsZero() {
			if err := clock.Sleep(ctx, w.Clock, until); err != nil {
				return channel.Receipt{}, err
			}
			continue
		}
		receipt, err := w.outlet.Send(ctx, b)
		untaken, is := errors.AsType[*channel.Untaken](err)
		if !is || !untaken.Throttled {
			return receipt, err
		}
		w.outlet.HoldOff(w.Store.Now(), untaken.RetryAfter)
	}
}
