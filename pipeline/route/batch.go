package route

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/route/formula"
	"crowdpick/store"
)

const (
	// A batch has at most batchEvents, and ends with the event that brings it to batchBytes.
	batchEvents, batchBytes = 4000, 2 << 20
	// leastShare of events is worth a worker of its own for decoding.
	leastShare = 100
	// noOffset is that of a queue's messages.
	noOffset = -1
)

var errNoRoutes = errors.New("no route names the input any more")

// arrival is an event as its input gave it.
type arrival struct {
	raw, key  []byte
	at        time.Time
	partition int32
	offset    int64
	// messageID and redelivered are RabbitMQ's.
	messageID   string
	redelivered bool

	fields  map[string]any
	problem string
	// own is worked out when it is first needed.
	own   EventID
	named bool
}

// identity tells the event from all others. named is true if that is by an id which its sender gave.
func (a *arrival) identity(input model.InputName) (_ EventID, named bool) {
	if a.own != (EventID{}) {
		return a.own, a.named
	}
	body := xxh3.Hash128(a.raw).Bytes()
	switch id := TextOf(a.fields["eventId"]); {
	case id != "":
		a.own, a.named = digest([]byte(id)), true
	case a.messageID != "" || TextOf(a.fields["id"]) != "":
		// An "id" may be that of a user or an order, so only the same bytes are a repeat.
		a.own, a.named = digest([]byte(a.messageID), body[:]), true
	case a.offset == noOffset:
		a.own = digest([]byte(rand.Text()))
	default:
		place := binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(nil, int64(a.partition)), a.offset), a.at.UnixMilli())
		a.own = digest([]byte(input), place, body[:])
	}
	return a.own, a.named
}

// within reports whether a route has had the event before, by its place in the input.
func (a *arrival) within(marks map[int32]store.Mark) bool {
	mark, found := marks[a.partition]
	return found && a.offset != noOffset && a.offset <= mark.Offset && !a.at.After(mark.At)
}

// advance gives the marks that change if a route has had these events.
func advance(marks map[int32]store.Mark, events []*arrival) map[int32]store.Mark {
	changed := map[int32]store.Mark{}
	// Once a queue gives only new messages, the earlier batches are known to be acknowledged.
	fresh := !slices.ContainsFunc(events, func(a *arrival) bool { return a.redelivered })
	for _, a := range events {
		mark, begun := changed[a.partition]
		if !begun {
			if mark = marks[a.partition]; fresh {
				mark.Bodies = nil
			}
		}
		if mark.Offset = a.offset; a.at.After(mark.At) {
			mark.At = a.at
		}
		if a.offset == noOffset {
			mark.Bodies = append(mark.Bodies[max(0, len(mark.Bodies)-batchEvents):], xxh3.Hash(a.raw))
		}
		changed[a.partition] = mark
	}
	return changed
}

// handle returns nil once every route has each event durably: at its output, waiting on disk or as a dead letter.
func (in *input) handle(ctx context.Context, from source, events []arrival) error {
	in.inHand.Store(int64(len(events)))
	defer in.inHand.Store(0)
	for len(events) > 0 {
		count := 0
		for size := 0; count < min(len(events), batchEvents) && size < batchBytes; count++ {
			size += len(events[count].raw)
		}
		if err := in.handleBatch(ctx, from, events[:count]); err != nil {
			return err
		}
		clear(events[:count])
		events = events[count:]
	}
	return nil
}

func (in *input) handleBatch(ctx context.Context, from source, events []arrival) error {
	if err := in.awaitRoom(ctx); err != nil {
		return err
	}
	versions := in.routes.table.Load().byInput[in.name]
	if len(versions) == 0 {
		return errNoRoutes
	}
	matches, unmatched := in.match(versions, events)
	in.count(versions, events, unmatched)
	defer in.pressure.begin()()
	faults := make([]error, len(versions))
	var takers sync.WaitGroup
	for i, v := range versions {
		if len(matches[i]) > 0 {
			takers.Go(func() { faults[i] = v.runner.take(ctx, from.kind, v, matches[i]) })
		}
	}
	fault := in.buryUnreadable(events)
	takers.Wait()
	return errors.Join(append(faults, fault)...)
}

// match decodes each event once, and gives what each route wants of them, in order.
func (in *input) match(versions []*version, events []arrival) (matches [][]*item, unmatched int) {
	cfg := in.routes.Config.Get()
	workers := cfg.Routes.InputOf(in.name).Workers
	shares := slices.Collect(slices.Chunk(events, max(leastShare, (len(events)+workers-1)/workers)))
	found, unwanted := make([][][]*item, len(shares)), make([]int, len(shares))
	var matching sync.WaitGroup
	for i, share := range shares {
		matching.Go(func() { found[i], unwanted[i] = matchShare(versions, share, cfg.Server.Timezone.Location) })
	}
	matching.Wait()
	matches = make([][]*item, len(versions))
	for i := range shares {
		unmatched += unwanted[i]
		for route := range versions {
			matches[route] = append(matches[route], found[i][route]...)
		}
	}
	return matches, unmatched
}

var decoders = sync.Pool{New: func() any { return new(formula.Decoder) }}

func matchShare(versions []*version, events []arrival, zone *time.Location) (matches [][]*item, unmatched int) {
	decoder, _ := decoders.Get().(*formula.Decoder)
	defer decoders.Put(decoder)
	var scope formula.Scope
	matches = make([][]*item, len(versions))
	for i := range events {
		event, wanted := &events[i], false
		if event.fields, event.problem = decode(decoder, event.raw); event.problem != "" {
			continue
		}
		scope.Set(event.fields, event.at.In(zone))
		for route, v := range versions {
			if it := v.match(&scope, event); it != nil {
				matches[route], wanted = append(matches[route], it), true
			}
		}
		if event.fields = nil; !wanted {
			unmatched++
		}
	}
	return matches, unmatched
}

func (in *input) letter(raw []byte, at time.Time, problem string) store.Letter {
	return store.Letter{DeadLetter: model.DeadLetter{Input: in.name, Reason: problem}, Kept: store.KeptEvent{At: at, Raw: raw}}
}

func (in *input) buryUnreadable(events []arrival) error {
	if !slices.ContainsFunc(events, func(a arrival) bool { return a.problem != "" }) {
		return nil
	}
	marks, err := in.routes.Store.Marks(0, in.name)
	if err != nil {
		return err
	}
	step, bad := store.RouteStep{Input: in.name}, []*arrival{}
	for i := range events {
		if a := &events[i]; a.problem != "" && !a.within(marks) {
			step.Dead, bad = append(step.Dead, in.letter(a.raw, a.at, a.problem)), append(bad, a)
		}
	}
	step.Marks = advance(marks, bad)
	if err = in.routes.Store.TakeStep(step); err == nil {
		in.countBad(step.Dead)
	}
	return err
}

// awaitRoom stops the input while its dead letters, or the waiting events of one of its routes, fill their share of the disk.
func (in *input) awaitRoom(ctx context.Context) error {
	defer in.full.set("")
	for {
		full, err := in.whatIsFull()
		if in.full.set(full); err != nil || full == "" {
			return err
		}
		end := in.pressure.begin()
		clock.Pause(ctx, tick/4)
		if end(); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

func (in *input) whatIsFull() (string, error) {
	mib := in.routes.Config.Get().Routes.DiskMiB
	if usage, err := in.routes.Store.InputUsage(in.name); err != nil || usage.Letters.Bytes >= int64(mib)<<20 {
		return fmt.Sprintf("stopped, as its dead letters fill %d MiB; replay or discard them, or raise routes.disk_mib", mib), err
	}
	for _, v := range in.routes.table.Load().byInput[in.name] {
		if backlog, err := in.routes.Store.Backlog(v.RouteID); err != nil || backlog.Waiting.Bytes >= int64(mib)<<20 {
			return fmt.Sprintf("stopped, as the waiting events of route %s fill %d MiB; resume or mend it, or raise routes.disk_mib", v.Name, mib), err
		}
	}
	return "", nil
}
