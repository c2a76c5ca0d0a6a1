package server

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestAPushKilledTenTimesReachesEveryoneOnce(t *testing.T) {
	t.Parallel()
	const kills, people, batch = 10, 3000, 10
	random, g := rand.New(rand.NewPCG(6, 10)), newGateway(t)
	path, cfg := writeConfig(t, g.channel(batch))
	for life := range kills {
		// The gateway takes a few batches, and answers the last of them either never or just as the kill comes.
		turns, reached, killed, answers := make(chan struct{}, 1+random.IntN(20)), make(chan struct{}, 1), make(chan struct{}), life%2 == 0
		g.reacts(func(posted) reaction {
			select {
			case turns <- struct{}{}:
			default:
				<-killed
				return reaction{deaf: true}
			}
			if len(turns) == cap(turns) {
				if reached <- struct{}{}; !answers {
					<-killed
				}
			}
			return reaction{}
		})
		c, kill := startChild(t, childCommand(t, path))
		if life == 0 {
			c.push(c.numbered("many", 1, people), "")
		}
		select {
		case <-reached:
		case <-c.ctx.Done():
			t.Fatalf("the push did not go on in life %d", life)
		}
		time.Sleep(time.Duration(random.IntN(500)) * time.Microsecond) // Not a wait: it moves the kill about.
		kill()
		close(killed)
		checkStore(t, cfg)
	}
	g.always(reaction{})
	c, _ := startChild(t, childCommand(t, path))
	equal(t, "counts", c.ended(1).Counts, model.PushCounts{Total: people, Delivered: people})
	var everyone []string
	for id := range people {
		everyone = append(everyone, fmt.Sprint(id+1))
	}
	equal(t, "contacts", g.contacts(), strings.Join(everyone, " "))
	if repeats := g.postCount() - people/batch; repeats < kills/2 || repeats > kills {
		t.Errorf("%d batches were sent again after %d kills", repeats, kills)
	}
}
