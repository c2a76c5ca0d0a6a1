package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

func pushWaitFlag(flags *pflag.FlagSet, wait *bool) {
	flags.BoolVar(wait, "wait", false, `follow the push to its end, as "push wait" does; exit 1 if it is held, cancelled or out of retries`)
}

func pushWait(r *remote) *cobra.Command {
	return r.pushVerb(&cobra.Command{
		Use:   "wait PUSH",
		Short: "Follow a push to its end; exit 1 if it is held, cancelled or out of retries",
		Long: `The wait lasts through a delay, a pause, automatic retries and late results. An ended push exits 0, and may
have rejected, skipped or unknown people; the counts say so. Ctrl-C ends the wait and not the push.`,
		Example: "  crowdpick push wait 7 || crowdpick push details 7 --outcome failed",
		Args:    takes("PUSH"),
	}, func(ctx context.Context, c call, push model.Push) error { return c.pushed(ctx, push, true) })
}

// pushed prints a push, at once or after waiting for it.
func (c call) pushed(ctx context.Context, push model.Push, wait bool) error {
	if !wait {
		return c.print(push, pushSummary(push))
	}
	push, err := c.settlePush(ctx, push.PushID)
	if err != nil {
		return err
	}
	return errors.Join(c.print(push, pushSummary(push), reasonTable(push.Reasons)), pushFailure(push))
}

func (c call) settlePush(ctx context.Context, id model.PushID) (model.Push, error) {
	ctx, stop := interruptible(ctx)
	defer stop()
	view := newProgressView()
	defer view.clear()
	push, err := c.api.WaitPush(ctx, id, func(push model.Push) { view.showPush(push, time.Now()) })
	if err != nil && ctx.Err() != nil {
		return push, fmt.Errorf("stopped waiting; push %d goes on", id)
	}
	return push, err
}

func pushFailure(settled model.Push) error {
	switch id := settled.PushID; {
	case settled.PushStatus == model.PushEnded:
		return nil
	case settled.PushStatus == model.PushNone:
		return fmt.Errorf("push %d was cancelled", id)
	case settled.Hold != "":
		return fmt.Errorf("push %d is held: %s\nlet it go with \"crowdpick push release %[1]d\"", id, settled.Hold)
	default:
		return fmt.Errorf("push %d failed: %s\nsee who with \"crowdpick push details %[1]d --outcome failed,rejected\", then retry or end it", id, settled.Counts)
	}
}

func (v *progressView) showPush(push model.Push, now time.Time) {
	// A failure's cause is worth keeping on a terminal too.
	if v.width == nil || push.PushStatus == model.PushFailed {
		v.keep(pushStateLine(push))
		return
	}
	text := display.PushState(push, now)
	if push.Progress != nil && push.Progress.PeoplePerSecond > 0 {
		text += "  " + display.Rate(push.Progress.PeoplePerSecond) + " people/s"
	}
	v.redraw(text + "  " + display.PushFunnel(display.PushCounts(push)))
}

// pushStateLine leaves out whatever moves with time, so that a log gets few lines.
func pushStateLine(push model.Push) string {
	text := fmt.Sprintf("push %d: %d %s", push.PushID, push.PushStatus, push.PushStatus)
	switch push.PushStatus {
	case model.PushScheduled:
		text += " for " + when(push.DelayedPushTime)
	case model.PushPushing:
		text += fmt.Sprintf(", attempt %d", push.Attempt)
	case model.PushSucceeded:
		text += ", waits for results until " + when(push.ResultsDueAt)
	case model.PushFailed:
		text += fmt.Sprintf(", retry %d/%d at %s: %s", push.Retries, push.RetryLimit, when(push.NextRetryAt), push.Counts)
	}
	if push.Paused {
		text += ", paused"
	}
	return display.Text(text)
}
