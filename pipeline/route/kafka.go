package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/broker"
)

const (
	// A member's client id is clientPrefix, its server's id and, if it must be alone, soleSuffix.
	clientPrefix, soleSuffix = "crowdpick-", "-sole"
	fetchBytes, fetchWait    = 4 << 20, time.Second
	// refuseLimit is how long a change of a route waits to hear who is in its group.
	refuseLimit = 3 * time.Second

	takeOwnGroup = "give this server a group of its own with routes.inputs.NAME.group"
)

var errGroupTaken = errors.New("another server has a route that needs its store, and so does not share the group")

// membership is this server's place in a group, while it reads.
type membership struct {
	in     *input
	from   source
	link   *link
	client string
	// checking is held while the members are looked at. stale is true if they may have changed since.
	checking sync.Mutex
	stale    atomic.Bool
}

// strangers lists the members of a group that are not of this server.
func (r *Routes) strangers(ctx context.Context, shared *link, group string) ([]kadm.DescribedGroupMember, error) {
	admin, err := shared.admin()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	groups, err := admin.DescribeGroups(ctx, group)
	if err = cmp.Or(err, groups.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("cannot ask %s who is in group %s: %w; check the broker, and that its user may describe the group", broker.Address(shared.settings), group, err)
	}
	return slices.DeleteFunc(groups[group].Members, func(m kadm.DescribedGroupMember) bool { return strings.HasPrefix(m.ClientID, clientPrefix+r.serverID) }), nil
}

func sharedWith(group string, other kadm.DescribedGroupMember) string {
	return fmt.Sprintf("group %s has another member (%s on %s), and a route with a policy, a limit per person or day, or an output that keeps or mails things needs all of its events; stop that member, or %s",
		group, model.Quote(other.ClientID), other.ClientHost, takeOwnGroup)
}

// refuseShared refuses a route that needs our store while its group has another member. A silent broker refuses nothing.
func (r *Routes) refuseShared(ctx context.Context, route model.Route) error {
	from := r.sourceOf(route.Input, nil)
	if from.kind != model.InputKafka || !r.Outputs.Traits(route).needsStore() {
		return nil
	}
	shared := r.links.take(from.broker)
	defer r.links.give(shared)
	ctx, cancel := context.WithTimeout(ctx, refuseLimit)
	defer cancel()
	if others, _ := r.strangers(ctx, shared, from.group); len(others) > 0 {
		return &model.Error{Code: model.CodeConflict, Field: "input", Message: "input: " + sharedWith(from.group, others[0])}
	}
	return nil
}

// check fails if this server must stay out of the group: one that must be alone keeps it, and of two the first,
// or the one with the lower id. Until all others have left, that one's routes are held.
func (m *membership) check(ctx context.Context, joined bool) error {
	others, err := m.in.routes.strangers(ctx, m.link, m.from.group)
	if err != nil && m.from.sole {
		return err
	}
	sharing := ""
	for _, other := range others {
		sharing = "held: " + sharedWith(m.from.group, other)
		if strings.HasPrefix(other.ClientID, clientPrefix) && strings.HasSuffix(other.ClientID, soleSuffix) && (!joined || !m.from.sole || other.ClientID < m.client) {
			m.in.sharing.set(sharing)
			return fmt.Errorf("%w %s; %s", errGroupTaken, m.from.group, takeOwnGroup)
		}
	}
	m.in.sharing.set(sharing)
	return nil
}

// recheck looks at the members again after a rebalance, or anyway.
func (m *membership) recheck(ctx context.Context, anyway bool) (err error) {
	if anyway && !m.stale.Load() {
		return m.check(ctx, true) // No batch waits for this.
	}
	m.checking.Lock()
	defer m.checking.Unlock()
	if m.stale.Swap(false) {
		if err = m.check(ctx, true); err != nil {
			m.stale.Store(true)
		}
	}
	return err
}

// since gives the time, in ms, at which a partition begins that the group has never read.
func (in *input) since(from source) int64 {
	versions := in.routes.table.Load().byInput[in.name]
	if from.fromOldest || len(versions) == 0 {
		return 0
	}
	return slices.MinFunc(versions, func(a, b *version) int { return a.InputSince.Compare(b.InputSince) }).InputSince.UnixMilli()
}

func (in *input) readTopic(ctx context.Context, from source, shared *link) error {
	m := &membership{in: in, from: from, link: shared, client: clientPrefix + in.routes.serverID}
	if from.sole {
		m.client += soleSuffix
	}
	if err := m.check(ctx, false); err != nil {
		return err
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	watching.Go(func() {
		for clock.Pause(ctx, lookEvery); ctx.Err() == nil; clock.Pause(ctx, lookEvery) {
			if err := m.recheck(ctx, true); errors.Is(err, errGroupTaken) {
				leave(err)
			}
		}
	})
	start := kgo.NewOffset().AtStart()
	if since := in.since(from); since > 0 {
		start = kgo.NewOffset().AfterMilli(since)
	}
	return broker.ConsumeGroup(ctx, from.broker, broker.Group{Name: from.group, Topic: from.subject, Batch: batchEvents},
		func(ctx context.Context, messages []broker.Message) error {
			if err := m.recheck(ctx, false); err != nil {
				return err
			}
			events := make([]arrival, len(messages))
			for i, m := range messages {
				events[i] = arrival{raw: m.Value, key: m.Key, at: m.At, partition: m.Partition, offset: m.Offset}
			}
			return in.handle(ctx, from, events)
		},
		kgo.ClientID(m.client), kgo.SessionTimeout(from.session), kgo.HeartbeatInterval(from.session/10),
		kgo.ConsumeStartOffset(start), kgo.ConsumeResetOffset(start),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxWait(min(fetchWait, from.session/10)),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { m.stale.Store(true) }),
	)
}

// groupLag counts the records after those that the group has committed.
func (in *input) groupLag(ctx context.Context, from source, shared *link) (lag int64, _ error) {
	admin, err := shared.admin()
	if err != nil {
		return 0, err
	}
	done, err := admin.FetchOffsets(ctx, from.group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return 0, err
	}
	starts, err := admin.ListOffsetsAfterMilli(ctx, in.since(from), from.subject)
	if err != nil {
		return 0, err
	}
	ends, err := admin.ListCommittedOffsets(ctx, from.subject)
	ends.Each(func(end kadm.ListedOffset) {
		start, _ := starts.Lookup(end.Topic, end.Partition)
		if committed, found := done.Lookup(end.Topic, end.Partition); found && committed.At >= 0 {
			start.Offset = committed.At
		}
		lag += max(0, end.Offset-start.Offset)
	})
	return lag, cmp.Or(err, starts.Error(), ends.Error())
}
