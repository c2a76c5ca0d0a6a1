package output

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

const (
	// defaultKeepDays holds where retention.details names no days, since a stream has no end.
	defaultKeepDays = 30
	sweepEvery      = time.Hour
)

func routeMark(id model.RouteID) uint64       { return xxh3.HashString(fmt.Sprint("route ", id)) }
func policyMark(name model.PolicyName) uint64 { return xxh3.HashString("policy " + string(name)) }
func personMark(spelled string) uint64        { return xxh3.HashString("person " + spelled) }

func (o *Outputs) spellings(who model.Addressee) []string {
	return slices.DeleteFunc([]string{o.spell(who.Key, false), o.spell(who.Phone, true), o.spell(who.Email, false)}, func(text string) bool { return text == "" })
}

func (o *Outputs) marksOf(id model.RouteID, who model.Addressee) []uint64 {
	marks := []uint64{routeMark(id)}
	for _, spelled := range o.spellings(who) {
		marks = append(marks, personMark(spelled))
	}
	return marks
}

// find lists the deliveries to any of some keys, phones and emails or, without any, those of the filter's route.
func (o *Outputs) find(filter model.RouteDeliveryFilter, values []string, wanted func(*store.Send) bool) (model.List[model.RouteDelivery], error) {
	var search store.SendSearch
	var sought []string
	for _, value := range values {
		sought = append(sought, o.spell(value, false), o.spell(value, looksLikePhone(value+"0000")))
	}
	for _, spelled := range sought {
		search.Marks = append(search.Marks, personMark(spelled))
	}
	if len(values) == 0 && filter.RouteID != 0 {
		search.Marks = []uint64{routeMark(filter.RouteID)}
	}
	list, err := o.Store.ListSends(search, filter.Page, func(send *store.Send) bool {
		named := len(sought) == 0 || slices.ContainsFunc(o.spellings(send.Addressee), func(own string) bool { return slices.Contains(sought, own) })
		return named && cmp.Or(filter.RouteID, send.RouteID) == send.RouteID && wanted(send)
	})
	for i := 0; i < len(list.Items) && !filter.Reveal; i++ {
		list.Items[i].Addressee = list.Items[i].Masked()
	}
	return list, err
}

// Deliveries lists what routes have done with each event, newest first.
func (o *Outputs) Deliveries(_ context.Context, caller model.Caller, filter model.RouteDeliveryFilter) (list model.List[model.RouteDelivery], err error) {
	outcomes, err := push.ParseOutcomes(filter.Outcome)
	if err = cmp.Or(err, caller.MayReveal(filter.Reveal)); err == nil && filter.Reveal {
		err = o.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditRouteDeliveriesRevealed, Target: fmt.Sprint("route ", filter.RouteID)})
	}
	if err != nil {
		return list, err
	}
	wanted := func(send *store.Send) bool { return len(outcomes) == 0 || slices.Contains(outcomes, send.Outcome) }
	value := strings.TrimSpace(filter.Value)
	sends, err := o.Store.Sends([]model.DeliveryID{model.DeliveryID(value)})
	switch {
	case err != nil:
		return list, err
	case value == "":
		return o.find(filter, nil, wanted)
	case sends[0] == nil:
		return o.find(filter, []string{value}, wanted)
	case !filter.Reveal:
		sends[0].Addressee = sends[0].Masked()
	}
	list.Items = []model.RouteDelivery{}
	if wanted(sends[0]) && cmp.Or(filter.RouteID, sends[0].RouteID) == sends[0].RouteID {
		list.Items = append(list.Items, sends[0].RouteDelivery)
	}
	return list, nil
}

// Of gives the latest deliveries on channels to any of a person's keys, phones and emails.
func (o *Outputs) Of(values []string, reveal bool) (model.List[model.RouteDelivery], error) {
	return o.find(model.RouteDeliveryFilter{Reveal: reveal}, values, func(send *store.Send) bool {
		_, isChannel := send.Output.Channel()
		return isChannel
	})
}

// Results stores late results. It refuses those that it cannot use, after it has stored the others.
func (o *Outputs) Results(results []model.PushResult) (stored model.RouteResults, _ error) {
	ids := make([]model.DeliveryID, len(results))
	for i, result := range results {
		ids[i] = result.DeliveryID
	}
	sends, err := o.Store.AmendSends(ids, "", func(at int, send *store.Send) {
		switch result := results[at]; {
		case result.Success == nil || send.Tries == 0 || send.Reported && send.Outcome == model.OutcomeDelivered:
			return
		case *result.Success:
			send.Outcome, send.Reason = model.OutcomeDelivered, ""
		case result.Retryable != nil && !*result.Retryable:
			send.Outcome, send.Reason = model.OutcomeRejected, push.CleanReason(result.Reason)
		default:
			send.Outcome, send.Reason = model.OutcomeFailed, push.CleanReason(result.Reason)
		}
		send.Reported = true
	})
	if err != nil {
		return stored, err
	}
	o.noteInBook(sends)
	var refusal *model.Error
	for i, send := range sends {
		switch {
		case results[i].Success == nil:
			refusal = cmp.Or(refusal, model.Invalid(fmt.Sprintf("results[%d].success", i), "is missing; give true or false"))
		case send == nil || send.Tries == 0:
			refusal = cmp.Or(refusal, model.Invalid(fmt.Sprintf("results[%d].deliveryId", i), "%s is not of an event that a route has sent; send back the id that came with it",
				model.Quote(model.MaskText(string(ids[i])))))
		default:
			stored.Stored++
		}
	}
	if refusal != nil {
		refusal.Message += fmt.Sprintf(" (unusable: %d; the other %d are stored)", len(results)-stored.Stored, stored.Stored)
		return stored, refusal
	}
	return stored, nil
}

// Retain removes old deliveries, at once and then every hour, until ctx ends. It keeps all that a policy looks back on.
func (o *Outputs) Retain(ctx context.Context, waker timers.Waker) {
	var next time.Time
	waker.Loop(ctx, "retention of routes' deliveries", func() (time.Time, error) {
		now := o.Clock.Now()
		if now.Before(next) {
			return next, nil
		}
		next = now.Add(sweepEvery)
		days := time.Duration(cmp.Or(o.Config.Get().Retention.Details.Days(), defaultKeepDays)) * 24 * time.Hour
		gone := roaring.New()
		defer o.book.Update(gone, roaring.New())
		// A batch without an answer outlasts its dead letters, whose replay would otherwise go under a new id.
		before := now.Add(-max(days, o.Policies.LookBack()))
		return next, o.Store.ExpireSends(ctx, before, before.Add(-o.Config.Get().Routes.KeepDeadLetters.Duration), func(number uint64) { gone.Add(rowNumber(number)) })
	})
}
