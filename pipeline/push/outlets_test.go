package push

import (
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
)

type closeCounter struct {
	channel.Sender
	closed int
}

func (c *closeCounter) Close() { c.closed++ }

func TestAReplacedChannelKeepsItsPaceAndClosesWhenUnused(t *testing.T) {
	table := outlets{paces: map[model.ChannelName]*pace{}}
	replace := func() (*closeCounter, *Outlet) {
		sender := &closeCounter{}
		opened := &Outlet{Sender: sender, Settings: config.Channel{Rate: 10}}
		opened.users.Store(1)
		returnAll(table.swap(map[model.ChannelName]*Outlet{"sms": opened}))
		taken, err := table.take("sms")
		if err != nil {
			t.Fatal(err)
		}
		return sender, taken
	}
	now := time.Now()
	old, inUse := replace()
	inUse.Claim(now, 30)
	newer, next := replace()
	if until, _ := next.Claim(now, 1); !until.Equal(now.Add(3 * time.Second)) {
		t.Errorf("the next batch may go at %v, want 3 s after %v", until, now)
	}
	if old.closed != 0 {
		t.Error("a sender in use was closed")
	}
	inUse.Return()
	next.Return()
	if old.closed != 1 || newer.closed != 0 {
		t.Errorf("the old sender was closed %d times and the new %d, want 1 and 0", old.closed, newer.closed)
	}
}
