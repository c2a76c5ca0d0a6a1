package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Ruled is a failure of our own work, with what its strategy asks for beside retries.
type Ruled struct {
	PastFailure
	// Whole is true if a push's batch failed, and not single people.
	Whole bool
	// Pause is for how long the queue or channel is to stop.
	Pause time.Duration
}

// rulePick carries out the ruling on an attempt that has just failed.
func (t *txn) rulePick(pkg *model.Package, ruled Ruled) error {
	pkg.History[len(pkg.History)-1].StrategyID, pkg.Ignored = ruled.StrategyID, ruled.Action == model.ActionIgnore
	if len(pkg.Attempts) > 0 {
		lastAttempt(pkg).StrategyID, lastAttempt(pkg).Action = ruled.StrategyID, ruled.Action
	}
	if ruled.Pause > 0 {
		t.pauseFor(ruled.PastFailure, ruled.Pause)
	}
	if ruled.Action == model.ActionCancel {
		t.raise(pickNotice(pkg)) // Unlike an operator's cancel, this is news.
	}
	ruled.PackageCode = pkg.PackageCode
	return t.decided(ruled.PastFailure)
}

// rulePush carries out the ruling on a failure within a push. Only that of a whole batch can stop anything.
func (t *txn) rulePush(push *model.Push, ruled Ruled) (err error) {
	switch remark := fmt.Sprintf("strategy %d, after %s", ruled.StrategyID, ruled.Reason); {
	case !ruled.Whole || push.Over():
	case ruled.Action == model.ActionPause:
		t.pauseFor(ruled.PastFailure, ruled.Pause)
	case ruled.Action == model.ActionInterrupt && push.Hold == "":
		t.hold(push, "push.interrupted: by "+remark+"; release it to go on, or end it")
	case ruled.Action == model.ActionCancel:
		push.Closing = true
		err = t.movePush(push, model.EventEnded, "be ended", "push.cancelled: by "+remark)
		t.raise(pushNotice(push, model.AlertPushFailed, "was ended by a strategy", codeIn(ruled.Reason)))
	}
	nameStrategy(push, ruled.StrategyID)
	ruled.PackageCode, ruled.PushID = push.PackageCode, push.PushID
	return errors.Join(err, t.decided(ruled.PastFailure))
}

// nameStrategy adds a strategy to the latest entry of the push's history, which is of the attempt that failed.
func nameStrategy(push *model.Push, id model.StrategyID) {
	if latest := &push.History[len(push.History)-1]; id != 0 && !slices.Contains(latest.StrategyIDs, id) {
		latest.StrategyIDs = append(latest.StrategyIDs, id)
	}
}
