package channel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"crowdpick/internal/model"
)

const (
	codeRead    model.FailureCode = "channel.read"
	codeStopped model.FailureCode = "channel.stopped"

	maxQuotedLetters = 200
)

var errSilent = errors.New("no answer")

// within bounds ctx by a channel's timeout.
func within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w in %s", errSilent, timeout))
}

// interrupted is the failure of work whose context, made by within, has ended. It is nil while that lasts.
func interrupted(ctx context.Context, kind model.ChannelKind, target string) *model.Failure {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return nil
	case errors.Is(cause, errSilent):
		return model.Passing(model.FailureCode(kind+".timeout"), fmt.Errorf("%s gave %w; check it, or raise the channel's timeout", target, cause))
	default:
		return model.Passing(codeStopped, cause)
	}
}

// asFailure gives the Failure within err. Any other error came from reading the batch, or from being stopped.
func asFailure(err error) *model.Failure {
	if failure, ok := errors.AsType[*model.Failure](err); ok {
		return failure
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return model.Passing(codeStopped, err)
	}
	return model.Lasting(codeRead, err)
}

func untaken(err error) *Untaken { return &Untaken{Failure: asFailure(err)} }

// discreet makes a receiver's words fit to show: they may repeat a person's address.
func discreet(text string) string { return model.Shorten(model.MaskText(text), maxQuotedLetters) }

// refuseNames refuses fields that would hide each other, or one that the channel adds itself.
func refuseNames(fields []model.Column, added ...string) error {
	for i, field := range fields {
		if slices.Contains(added, field.Name) || slices.ContainsFunc(fields[:i], func(other model.Column) bool { return other.Name == field.Name }) {
			return model.Invalid("channel", "would get two fields named %s; give the column another name in the channel's fields", model.Quote(field.Name))
		}
	}
	return nil
}
