package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
	json "github.com/go-json-experiment/json"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func init() { scenarios["routes"] = routesScenario }

const (
	routeCount      = 20
	routeMemoryMiB  = 300
	routeAddedDelay = 50 * time.Millisecond
	// The paced load lasts for pacedFor, in steps of pacedStep.
	pacedFor, pacedStep = 5 * time.Second, 5 * time.Millisecond
	routesLimit         = 10 * time.Minute
)

func routeCondition(n int) string {
	return fmt.Sprintf("message.group.eventName == 'event%d' && message.body.carInfo.licenceNo != ''", n)
}

// routeEvent matches exactly one route. Its key is its number.
func routeEvent(n int) *kgo.Record {
	return &kgo.Record{Topic: "in", Key: strconv.AppendInt(nil, int64(n), 10), Value: fmt.Appendf(nil,
		`{"eventId":"e%d","message":{"group":{"eventName":"event%d","source":"app"},"body":{"userId":%d,"city":"Beijing","premium":%d.50,"carInfo":{"licenceNo":"A%06d","brand":"BYD"}}}}`,
		n, n%routeCount, 9007199254740993+n, 1000+n%9000, n%1_000_000)}
}

// forwarder runs one side from topic "in" to topic "out" for the length of work, and gives its peak memory if it knows it.
type forwarder func(ctx context.Context, addr string, work func(context.Context) error) (peak int64, err error)

func bareForwarder(ctx context.Context, addr string, work func(context.Context) error) (_ int64, err error) {
	programs := make([]*vm.Program, routeCount)
	for n := range programs {
		if programs[n], err = expr.Compile(routeCondition(n)); err != nil {
			return 0, err
		}
	}
	kafka, err := kgo.NewClient(kgo.SeedBrokers(addr), kgo.ConsumeTopics("in"), kgo.ProducerLinger(0))
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		var machine vm.VM
		for ctx.Err() == nil {
			kafka.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
				var event map[string]any
				_ = json.Unmarshal(record.Value, &event) // An event that is lost here fails the count.
				for _, program := range programs {
					if holds, _ := machine.Run(program, event); holds == true {
						kafka.Produce(ctx, &kgo.Record{Topic: "out", Key: record.Key, Value: record.Value}, nil)
					}
				}
			})
		}
	}()
	err = work(ctx)
	stop()
	<-done
	kafka.Close()
	return 0, err
}

func (b *bench) routesForwarder(ctx context.Context, addr string, work func(context.Context) error) (int64, error) {
	sections := fmt.Sprintf("[brokers.main]\nkind = 'kafka'\naddrs = [%q]\n[channels.out]\nkind = 'kafka'\nbroker = 'main'\ntopic = 'out'\n[routes.inputs.'main/in']\nfrom_oldest = true\n", addr)
	return b.withServer(ctx, sections, func(ctx context.Context, api *client.Client) error {
		for n := range routeCount {
			if _, err := api.AddRoute(ctx, model.Route{RouteSpec: model.RouteSpec{Name: fmt.Sprint("route ", n), Input: "main/in", Condition: routeCondition(n), Output: "out"}}); err != nil {
				return err
			}
		}
		return work(ctx)
	})
}

// forwarded is when each event was sent, and when it came out.
type forwarded struct {
	sent, came []time.Time
	peak       int64
}

// forward sends events through one side on a fresh cluster: perStep at a time, or with 0 as fast as they go in.
func forward(ctx context.Context, side forwarder, events, perStep int) (f forwarded, _ error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(3, "in", "out"))
	if err != nil {
		return f, err
	}
	defer cluster.Close()
	kafka, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics("out"), kgo.ProducerLinger(0))
	if err != nil {
		return f, err
	}
	defer kafka.Close()
	ctx, cancel := context.WithTimeout(ctx, routesLimit)
	defer cancel()
	// The first events go ahead and are not timed, so that both sides have connected.
	const warm = 10 * routeCount
	f.sent, f.came = make([]time.Time, warm+events), make([]time.Time, warm+events)
	f.peak, err = side(ctx, cluster.ListenAddrs()[0], func(ctx context.Context) error {
		return cmp.Or(f.exchange(ctx, kafka, 0, warm, 0), f.exchange(ctx, kafka, warm, warm+events, perStep))
	})
	f.sent, f.came = f.sent[warm:], f.came[warm:]
	return f, err
}

// exchange fails unless each event comes out exactly once.
func (f forwarded) exchange(ctx context.Context, kafka *kgo.Client, from, to, perStep int) error {
	produced := make(chan struct{})
	defer func() { <-produced }()
	go func() {
		defer close(produced)
		for n, began := from, time.Now(); n < to && ctx.Err() == nil; n++ {
			if perStep > 0 && (n-from)%perStep == 0 {
				time.Sleep(time.Until(began.Add(time.Duration((n-from)/perStep) * pacedStep)))
			}
			f.sent[n] = time.Now()
			kafka.Produce(ctx, routeEvent(n), nil)
		}
	}()
	for left := to - from; left > 0; {
		fetched := kafka.PollFetches(ctx)
		if err := fetched.Err(); err != nil {
			return fmt.Errorf("%d events have not come out: %w", left, err)
		}
		now := time.Now()
		for record := range fetched.RecordsAll() {
			n, err := strconv.Atoi(string(record.Key))
			if err != nil || n < from || n >= to || !f.came[n].IsZero() {
				return fmt.Errorf("event %q came out twice, or was never sent", record.Key)
			}
			f.came[n], left = now, left-1
		}
	}
	return nil
}

func (f forwarded) delays() (delays []time.Duration, whole time.Duration) {
	for n, came := range f.came {
		delays, whole = append(delays, came.Sub(f.sent[n])), max(whole, came.Sub(f.sent[0]))
	}
	return delays, whole
}

// routesScenario forwards Kafka to Kafka by 20 routes, beside a bare loop: at full speed, then at half the routes' rate.
func routesScenario(ctx context.Context, b *bench) error {
	events, sides := int(max(b.rows/5, 1000)), []forwarder{bareForwarder, b.routesForwarder}
	var times [2][]time.Duration
	var peak int64
	for round := range 2 * b.rounds {
		f, err := forward(ctx, sides[round%2], events, 0)
		if err != nil {
			return err
		}
		_, whole := f.delays()
		times[round%2], peak = append(times[round%2], whole), max(peak, f.peak)
	}
	bare, ours := float64(events)/median(times[0]).Seconds(), float64(events)/median(times[1]).Seconds()
	perStep := max(1, int(ours/2*pacedStep.Seconds()))
	var p99 [2]time.Duration
	for i, side := range sides {
		f, err := forward(ctx, side, min(events, perStep*int(pacedFor/pacedStep)), perStep)
		if err != nil {
			return err
		}
		delays, _ := f.delays()
		p99[i] = percentile(delays, 99)
	}
	fmt.Printf("routes: %s events from Kafka to Kafka (kfake), each with an id and matching one of %d routes\n", display.Count(int64(events)), routeCount)
	fmt.Printf("  a bare loop  %s events/s, %s\n  crowdpick    %s events/s, %s\n", display.Count(int64(bare)), spread(times[0]), display.Count(int64(ours)), spread(times[1]))
	fmt.Printf("  ratio %.2f, target at least 0.5: %s\n", ours/bare, verdict(bare, 2*ours))
	fmt.Printf("  memory %d MiB, target %d: %s\n", peak>>20, routeMemoryMiB, verdict(float64(peak>>20), routeMemoryMiB))
	fmt.Printf("  p99 at %s events/s: %d ms, the bare loop's %d ms, target %s added: %s\n", display.Count(int64(ours/2)), p99[1].Milliseconds(), p99[0].Milliseconds(),
		routeAddedDelay, verdict((p99[1]-p99[0]).Seconds(), routeAddedDelay.Seconds()))
	return nil
}
