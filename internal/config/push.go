package config

import (
	"time"

	"crowdpick/internal/model"
)

// Push is the [push] section.
type Push struct {
	RetryEvery Duration `toml:"retry_every"`
	RetryMax   int      `toml:"retry_max"`
	// ResultWait is how long late results are waited for, from the last handing over.
	ResultWait Duration `toml:"result_wait"`
	// RejectedPercent is the share of those sent that may be rejected without failing the push.
	RejectedPercent float64 `toml:"rejected_percent"`
	// RecheckEvery is how often a long push reads the exclusion lists again.
	RecheckEvery Duration `toml:"recheck_every"`

	// LateAfter, SizeFactor and NewSharePoints set the guards. 0 turns either of the last two off.
	LateAfter      Duration `toml:"late_after"`
	SizeFactor     float64  `toml:"size_factor"`
	NewSharePoints float64  `toml:"new_share_points"`

	// ResultsBroker is empty if results come only by HTTP.
	ResultsBroker BrokerName `toml:"results_broker"`
	ResultsQueue  string     `toml:"results_queue"`
}

var defaultPush = Push{
	RetryEvery: Duration{time.Minute}, RetryMax: 3, ResultWait: Duration{24 * time.Hour}, RejectedPercent: 5, RecheckEvery: Duration{time.Minute},
	LateAfter: Duration{time.Hour}, SizeFactor: 2, NewSharePoints: 30, ResultsQueue: "dwPlatform:push:resultQueue",
}

const maxPushRetries = 1000

func (c *Config) settlePush(check *checker) {
	push := &c.Push
	check.duration("push.retry_every", push.RetryEvery)
	check.duration("push.result_wait", push.ResultWait)
	check.duration("push.recheck_every", push.RecheckEvery)
	check.duration("push.late_after", push.LateAfter)
	check.within("push.retry_max", push.RetryMax, 0, maxPushRetries)
	check.percent("push.rejected_percent", push.RejectedPercent)
	check.percent("push.new_share_points", push.NewSharePoints)
	if push.SizeFactor != 0 && !(push.SizeFactor > 1) {
		check.fail("push.size_factor", "%v would hold every push; give more than 1, or 0 for no such guard", push.SizeFactor)
	}
	if push.ResultsBroker != "" {
		c.broker(check, "push.results_broker", push.ResultsBroker, model.ChannelRabbitMQ)
		check.required("push.results_queue", push.ResultsQueue, "the queue that results arrive in")
	} else if push.ResultsQueue != defaultPush.ResultsQueue {
		check.fail("push.results_queue", "is read only with push.results_broker; name the broker too")
	}
}

func (c *checker) percent(key string, value float64) {
	if !(value >= 0 && value <= 100) {
		c.fail(key, "%v is out of range; use 0 to 100", value)
	}
}
