package server

import (
	"context"
	"sync"

	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

// startWork starts every background loop. Those under s.starting begin work, and end first at a stop.
// Those under ctx go on while the server drains.
func (s *Server) startWork(ctx context.Context) {
	waker := timers.Waker{Store: s.store, Clock: s.clock, Log: s.log}
	s.work.Go(func() { s.queues.Dispatch(ctx, waker) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerTimeout, s.picker.TimeOut) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerResume, s.picker.ResumeDue) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerRetry, s.picker.RetryDue) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerCleanup, s.keeper.Removing(s.picker.CleanUp)) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerForget, s.keeper.Removing(s.pushes.Forget)) })
	s.work.Go(func() { s.tidyProfiles(waker) })
	s.work.Go(func() { s.keeper.Retain(s.starting, waker) })
	s.work.Go(func() { s.outputs.Retain(s.starting, waker) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerCut, s.packs.CutDue) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerSchedule, s.schedules.RunDue) })
	s.work.Go(func() { waker.Loop(s.starting, "held runs", s.schedules.RunFreed) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerFollow, s.pushes.FollowDue) })
	s.work.Go(func() {
		defer close(s.pushesDone)
		var routing sync.WaitGroup
		defer routing.Wait()
		routing.Go(s.events.Run)
		s.pushes.Dispatch(s.starting, waker)
	})
	if s.config.Get().Push.ResultsBroker != "" {
		s.work.Go(func() { s.consumeResults(ctx) })
	}
	s.work.Go(func() { waker.Fire(s.starting, store.TimerHour, s.hourly.HourDue) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerRerun, s.hourly.RerunDue) })
	s.work.Go(func() { s.hourly.Work(s.starting, waker) })
	s.work.Go(func() { s.audiences.Follow(s.starting, waker) })
	s.work.Go(func() { s.alerts.Dispatch(s.starting, waker) })
	s.work.Go(func() { s.alerts.WatchSchedules(s.starting, waker) })
	s.work.Go(func() { s.unknown.Follow(s.starting, waker) })
	s.work.Go(func() { s.loads.Dispatch(s.starting, waker) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerLoad, s.loads.Due) })
	s.work.Go(func() { s.monitor.Run(ctx) })
}
