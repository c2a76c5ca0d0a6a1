package push

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
	"crowdpick/pipeline/ledger"
	"crowdpick/store"
)

const (
	maxMessageBytes    = 8 << 20
	maxSetAsideLetters = 64 << 10
)

// Results stores late results. It refuses those that are not of the push, after it has stored the others.
func (p *Pushes) Results(_ context.Context, caller model.Caller, results model.PushResults) (model.Push, error) {
	push, err := p.Store.Push(results.PushID)
	switch {
	case err != nil:
		return push, err
	case results.Results == nil:
		return push, model.Invalid("results", "is missing; give a list of {deliveryId, success}")
	case push.StartedAt.IsZero():
		return push, model.Errorf(model.CodeConflict, "push %d has not begun, so it can have no results; check the pushId", push.PushID)
	}
	sorted, unusable, refusal := sortResults(push, results)
	err = p.withFolder(push, func(f *folder) (err error) {
		if err = f.Results(sorted.list); err == nil {
			push, err = p.settle(push.PushID, f, store.Tally{})
		}
		return err
	})
	// A channel reports all day, and that is no operator's doing.
	if err == nil && caller.Role.Covers(model.RoleOperator) {
		err = p.audit(caller, model.AuditPushReported, push, fmt.Sprintf("results: %d", len(results.Results)-unusable))
	}
	if err == nil && refusal != nil {
		refusal.Message += fmt.Sprintf(" (unusable: %d; the other %d are stored)", unusable, len(results.Results)-unusable)
		return push, refusal
	}
	return push, err
}

// AnyResults is Results, but for those without a pushId that are of routes' events. It gives what is to be answered.
func (p *Pushes) AnyResults(ctx context.Context, caller model.Caller, results model.PushResults) (any, error) {
	if results.PushID == 0 && p.RouteResults != nil && len(results.Results) > 0 && strings.HasPrefix(string(results.Results[0].DeliveryID), model.RouteDeliveryPrefix) {
		return p.RouteResults(results.Results)
	}
	return p.Results(ctx, caller, results)
}

// sortResults gathers the usable results, and refuses the first of the others.
func sortResults(push model.Push, results model.PushResults) (sorted verdicts, unusable int, refusal *model.Error) {
	ids := idsOf(push)
	for i, result := range results.Results {
		row := ids.number(string(result.DeliveryID), "")
		switch {
		case row < 1 || row > push.Counts.Total || result.Success == nil:
			if unusable++; refusal == nil && result.Success == nil {
				refusal = model.Invalid(fmt.Sprintf("results[%d].success", i), "is missing; give true or false")
			} else if refusal == nil {
				refusal = model.Invalid(fmt.Sprintf("results[%d].deliveryId", i), "%s is not one of push %d; send back the id that came with the person",
					model.Quote(model.MaskText(string(result.DeliveryID))), push.PushID)
			}
		case *result.Success:
			sorted.add(model.OutcomeDelivered, "", uint32(row-1))
		case result.Retryable != nil && !*result.Retryable:
			sorted.add(model.OutcomeRejected, result.Reason, uint32(row-1))
		default:
			sorted.addOf(ids.batchNumber(cmp.Or(result.BatchID, results.BatchID)), model.OutcomeFailed, result.Reason, uint32(row-1))
		}
	}
	return sorted, unusable, refusal
}

// ResultMessage handles a message of the result queue. It fails only if the message must come again.
func (p *Pushes) ResultMessage(ctx context.Context, body []byte) error {
	var results model.PushResults
	var err error = model.Errorf(model.CodeTooLarge, "the message is over the limit of %d MiB; send fewer results at once", maxMessageBytes>>20)
	if len(body) <= maxMessageBytes {
		err = strictjson.DecodeLoosely(body, &results)
	}
	if err == nil {
		_, err = p.AnyResults(ctx, model.Caller{}, results)
	}
	if code := model.CodeOf(err); err == nil || code == model.CodeUnavailable || code == model.CodeInternal && !ledger.IsDamaged(err) {
		return err
	}
	text := strings.ToValidUTF8(model.Shorten(string(body), maxSetAsideLetters), "\uFFFD")
	return p.Store.SetAside(model.MaskText(err.Error()), text)
}

// SetAside lists the messages that could not be used, masked.
func (p *Pushes) SetAside(_ context.Context, _ model.Caller, page model.Page) (model.List[model.SetAside], error) {
	list, err := p.Store.SetAsideList(page)
	for i, message := range list.Items {
		list.Items[i].Body = model.MaskText(message.Body)
	}
	return list, err
}

// Dismiss removes messages that were set aside.
func (p *Pushes) Dismiss(_ context.Context, caller model.Caller, request model.DismissRequest) (model.Dismissed, error) {
	return p.Store.Dismiss(caller.Name, request.UpTo)
}
