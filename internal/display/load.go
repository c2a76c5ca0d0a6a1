package display

import (
	"fmt"
	"time"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

const loadBarWidth = 8

// LoadState says how a load is doing.
func LoadState(load model.Load, now time.Time) string {
	switch {
	case load.Hold != "":
		return lang.T("‖ held")
	case load.Paused:
		return lang.T("‖ paused")
	case load.Mode == model.LoadLive && load.Latest().Status == model.LoadRunning:
		return lang.T("● live")
	}
	return LoadRun(load.Latest(), now)
}

// LoadRun says how far a run is.
func LoadRun(run model.LoadRun, now time.Time) string {
	switch {
	case !run.NextRetryAt.IsZero():
		return lang.F("✗ retry in %s", Countdown(run.NextRetryAt.Sub(now)))
	case run.Status == model.LoadRunning && run.Fraction > 0:
		return fmt.Sprintf("◐ %s %d%%", Bar(run.Fraction, loadBarWidth), int(100*run.Fraction))
	case run.Status == model.LoadSucceeded && run.Counts.TotalDropped() > 0:
		return lang.F("! loaded, %s bad", Count(run.Counts.TotalDropped()))
	}
	return map[model.LoadStatus]string{
		"": lang.T("· never run"), model.LoadQueued: lang.T("○ queued"), model.LoadRunning: lang.T("◐ loading"),
		model.LoadSucceeded: lang.T("✓ loaded"), model.LoadFailed: lang.T("✗ failed"), model.LoadCancelled: lang.T("· cancelled"),
	}[run.Status]
}

// LoadCounts shows how a run's counts add up.
func LoadCounts(run model.LoadRun) string {
	if run.Cleared == 0 {
		return Funnel(run.Counts)
	}
	return lang.F("%s; %s no longer found and cleared", Funnel(run.Counts), Count(run.Cleared))
}

// LoadFault says where a bad line is, and what is wrong with it.
func LoadFault(fault model.LoadFault) string {
	if fault.Of == "" {
		return lang.F("line %d: %s", fault.Line, fault.Message)
	}
	return lang.F("line %d (%s): %s", fault.Line, fault.Of, fault.Message)
}
