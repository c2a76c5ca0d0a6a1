package pick

import (
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
)

type counters struct{ attempts, read, written metrics.Counter }

func newCounters(registry *metrics.Registry) counters {
	return counters{
		attempts: registry.Counter("pick_attempts_total", "Attempts that succeeded or failed.", "queue", "result"),
		read:     registry.Counter("rows_read_total", "Rows that successful attempts read.", "queue"),
		written:  registry.Counter("rows_written_total", "Rows that successful attempts wrote.", "queue"),
	}
}

func (c counters) succeeded(queue model.QueueName, counts model.Counts) {
	c.attempts.Add(1, string(queue), "succeeded")
	c.read.Add(counts.Read, string(queue))
	c.written.Add(counts.Written, string(queue))
}
