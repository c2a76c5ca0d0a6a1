package display

import (
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// RunStage names a stage of an hourly run.
func RunStage(stage model.RunStage) string {
	return map[model.RunStage]string{
		model.RunLogins: lang.T("reading logins"), model.RunMessages: lang.T("packing messages"), model.RunSend: lang.T("policy and channel"),
		model.RunHistory: lang.T("clearing the sent"), model.RunDone: lang.T("finished"),
	}[stage]
}

// RunState writes how far a run is, with a sign.
func RunState(run model.MessageRun) string {
	sign := "◐ "
	switch {
	case run.Fault != "":
		sign = "✗ "
	case run.Stage == model.RunDone && run.Remark != "":
		sign = "! "
	case run.Stage == model.RunDone:
		sign = "✓ "
	}
	return sign + RunStage(run.Stage)
}

// MessageState says whether a run would send a pending message.
func MessageState(state model.MessageState) string {
	return map[model.MessageState]string{
		model.MessageWaiting: lang.T("to be sent"), model.MessageUnconfirmed: Drop(model.DropUnconfirmed),
		model.MessageRejected: Drop(model.DropRejected), model.MessageExpired: Drop(model.DropExpired),
	}[state]
}

// MessagesAdded writes what became of some messages or logins.
func MessagesAdded(added model.MessagesAdded) string {
	return lang.F("%s new: %s kept, %s repeated or outdated, %s set aside", Count(added.Read), Count(added.Kept), Count(added.Repeated+added.Outdated), Count(added.SetAside))
}

// Hourly says when the next run is, given how a time is written.
func Hourly(state model.Hourly, clock string) string {
	switch {
	case !state.Configured:
		return lang.T("off, as the config has no [messages]")
	case state.Hold != "":
		return lang.T("held after a restore")
	case state.Paused:
		return lang.T("runs are paused")
	case state.Waiting:
		return lang.F("the run of %s waits", clock)
	}
	return lang.F("next run at %s", clock)
}
