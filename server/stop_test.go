package server

import (
	"context"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

// drain returns once the server starts nothing new. stopped waits for its end.
func (r *rig) drain(ctx context.Context) (stopped func()) {
	done, server := make(chan error, 1), r.server
	go func() { done <- server.Drain(ctx) }()
	<-server.starting.Done()
	return func() {
		r.t.Helper()
		select {
		case err := <-done:
			check(r.t, err)
		case <-r.ctx.Done():
			r.t.Fatal("the drain never ended")
		}
	}
}

func TestADrainTakesCallbacksAndStartsNothing(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	job, rule := c.running(c.rule, "running"), c.addRule(everyone)
	stopped := c.drain(c.ctx)
	late := c.generate(rule, "late")
	c.upload(job.FTPPath, visitorsFile)
	c.callBack(job.success(2), 200)
	stopped()

	c.clock.Advance(time.Hour)
	restarted := c.clock.Now()
	c.serve(t)
	finished := c.detail(job.PackageCode)
	equal(t, "finished before the stop", finished.ReadyAt.Before(restarted), true)
	equal(t, "file", c.file(finished), visitorsFile)
	equal(t, "the late one began after it", c.picked(late).Attempts[0].StartedAt.Equal(restarted), true)
}

func TestADrainWaitsForTheBatchUnderWay(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	arrived, letGo := g.stall()
	r := start(t, g.channel(2))
	id := r.push(r.numbered("five", 1, 5), "")
	<-arrived
	stopped := r.drain(r.ctx)
	contains(t, r.get(model.RoleViewer, "/api/overview"), "stopping")
	letGo()
	stopped()
	equal(t, "reached before the stop", g.contacts(), "1 2")

	r.serve(t)
	equal(t, "delivered", r.ended(id).Counts.Delivered, 5)
	equal(t, "posts", g.postCount(), 3)
}

func TestADrainIsCutShortAndTheRestTakenUp(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"its limit", "a second signal"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			g := newGateway(t)
			arrived, letGo := g.stall()
			r := start(t, g.channel(2), "timeout = '1h'")
			id := r.push(r.numbered("five", 1, 5), "")
			<-arrived
			ctx, hurry := context.WithCancel(r.ctx)
			defer hurry()
			stopped := r.drain(ctx)
			if strings.Contains(by, "signal") {
				hurry()
			} else {
				r.clock.Advance(30 * time.Second)
			}
			stopped()
			letGo()
			r.serve(t)
			r.ended(id)
			equal(t, "contacts", g.contacts(), "1 2 3 4 5")
		})
	}
}
