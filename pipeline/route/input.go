package route

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	// lookEvery is how often a broker is asked for the lag and the members, and askLimit how long it has to answer.
	lookEvery, askLimit = 2 * time.Second, 10 * time.Second
	firstWait, lastWait = 200 * time.Millisecond, 5 * time.Second
	unknownLag          = -1
)

// input is where events come from, for as long as a route names it.
type input struct {
	routes *Routes
	name   model.InputName
	// listener is guarded by editing.
	listener *listener
	// bell tells of new events in the inbox.
	bell chan struct{}

	// Each of these is "" or a problem: of reading, of asking the broker, of room on the disk, and of another member in the group.
	broken, unasked, full, sharing note
	lag, inHand                    atomic.Int64
	inputStats
}

func newInput(routes *Routes, name model.InputName) *input {
	in := &input{routes: routes, name: name, bell: make(chan struct{}, 1)}
	in.lag.Store(unknownLag)
	return in
}

// source is all that a listener depends on. When it changes, the listener is replaced.
type source struct {
	kind    model.InputKind
	broker  config.Broker
	subject string
	// These are Kafka's. sole is true if a route must have the group to this server alone.
	group            string
	fromOldest, sole bool
	session          time.Duration
	// problem is set if the config no longer has the broker.
	problem string
}

func (r *Routes) sourceOf(name model.InputName, versions []*version) source {
	broker, subject, brokered := name.Split()
	if !brokered {
		return source{kind: model.InputHTTP}
	}
	cfg := r.Config.Get()
	settings, known := cfg.Brokers[config.BrokerName(broker)]
	switch {
	case !known:
		return source{problem: model.Unknown("broker", config.BrokerName(broker), slices.Sorted(maps.Keys(cfg.Brokers)))}
	case settings.Kind == model.ChannelRabbitMQ:
		return source{kind: model.InputRabbitMQ, broker: settings, subject: subject}
	}
	own := cfg.Routes.InputOf(name)
	return source{
		kind: model.InputKafka, broker: settings, subject: subject, group: own.Group, fromOldest: own.FromOldest, session: cfg.Routes.SessionTimeout.Duration,
		sole: slices.ContainsFunc(versions, func(v *version) bool { return r.Outputs.Traits(v.Route).needsStore() }),
	}
}

type listener struct {
	source source
	stop   context.CancelFunc
	done   chan struct{}
}

// listenAs needs editing.
func (in *input) listenAs(from source) {
	before := in.listener
	if before != nil && reflect.DeepEqual(before.source, from) {
		return
	}
	ctx, stop := context.WithCancel(in.routes.Starting)
	next := &listener{from, stop, make(chan struct{})}
	in.listener = next
	in.routes.work.Go(func() {
		defer close(next.done)
		if before != nil {
			before.stop()
			<-before.done
		}
		in.listen(ctx, from)
	})
}

// listen reads until ctx ends, and begins again after each failure.
func (in *input) listen(ctx context.Context, from source) {
	in.sharing.set("")
	if in.broken.set(from.problem); from.problem != "" {
		return
	}
	read := in.readInbox
	if from.kind != model.InputHTTP {
		link := in.routes.links.take(from.broker)
		defer in.routes.links.give(link)
		lag := in.groupLag
		if read = func(ctx context.Context, from source) error { return in.readTopic(ctx, from, link) }; from.kind == model.InputRabbitMQ {
			read, lag = func(ctx context.Context, from source) error { return in.readQueue(ctx, from, link) }, in.queueBacklog
		}
		var looking sync.WaitGroup
		defer looking.Wait()
		looking.Go(func() { in.followLag(ctx, func(ctx context.Context) (int64, error) { return lag(ctx, from, link) }) })
	}
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = firstWait, lastWait
	for waits.Reset(); ctx.Err() == nil; {
		began := time.Now()
		// A failure stays on show until a reading has lasted, so that it does not flicker.
		mended := time.AfterFunc(lookEvery, func() { in.broken.set("") })
		err := read(ctx, from)
		if mended.Stop(); ctx.Err() != nil {
			return
		} else if time.Since(began) > lastWait+askLimit {
			waits.Reset()
		}
		if problem := discreet(err.Error()); in.broken.set(problem) {
			in.routes.Log.Warn("an input cannot be read, and will be tried again", "input", in.name, "cause", problem)
		}
		clock.Pause(ctx, waits.NextBackOff())
	}
}

func (in *input) followLag(ctx context.Context, ask func(context.Context) (int64, error)) {
	for ; ctx.Err() == nil; clock.Pause(ctx, lookEvery) {
		asking, cancel := context.WithTimeoutCause(ctx, askLimit, fmt.Errorf("no answer in %s", askLimit))
		lag, err := ask(asking)
		cancel()
		if err != nil && !errors.Is(err, context.Canceled) {
			in.lag.Store(unknownLag)
			in.unasked.set("its broker does not tell the lag: " + discreet(err.Error()))
		} else if err == nil {
			in.lag.Store(lag)
			in.unasked.set("")
		}
	}
}

// note is a text that several goroutines share.
type note struct{ text atomic.Pointer[string] }

func (n *note) get() string {
	if text := n.text.Load(); text != nil {
		return *text
	}
	return ""
}

func (n *note) set(text string) (changed bool) {
	if changed = n.get() != text; changed {
		n.text.Store(&text)
	}
	return changed
}
