package push

import (
	"testing"
	"time"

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
	replace := func() (*closeCounter, *outlet) {
		sender := &closeCounter{}
		opened := &outlet{Sender: sender}
		opened.users.Store(1)
		releaseAll(table.swap(map[model.ChannelName]*outlet{"sms": opened}))
		taken, err := table.take("sms")
		if err != nil {
			t.Fatal(err)
		}
		return sender, taken
	}
	now := time.Now()
	old, inUse := replace()
	inUse.pace.take(now, 30, 10)
	newer, next := replace()
	if until, _ := next.pace.take(now, 1, 10); !until.Equal(now.Add(3 * time.Second)) {
		t.Errorf("the next batch may go at %v, want 3 s after %v", until, now)
	}
	if old.closed != 0 {
		t.Error("a sender in use was closed")
	}
	inUse.release()
	next.release()
	if old.closed != 1 || newer.closed != 0 {
		t.Errorf("the old sender was closed %d times and the new %d, want 1 and 0", old.closed, newer.closed)
	}
}
