package push

import (
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
)

type counters struct{ handed, outcomes metrics.Counter }

func newCounters(registry *metrics.Registry) counters {
	return counters{
		handed:   registry.Counter("push_sent_total", "People in batches that a channel answered.", "channel"),
		outcomes: registry.Counter("push_people_total", "Growth of the pushes' stored counts.", "channel", "outcome"),
	}
}

func (c counters) settled(before, after model.Push) {
	for _, outcome := range model.Outcomes {
		if outcome != model.OutcomePending {
			c.outcomes.Add(after.Counts.Of(outcome)-before.Counts.Of(outcome), string(after.Channel), string(outcome))
		}
	}
}
