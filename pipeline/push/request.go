package push

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/policy"
	"crowdpick/store"
)

const (
	maxDelay       = 366 * 24 * time.Hour
	maxOnlyNewDays = 3660
)

// channelFor gives the channel that was asked for, or else that of a source.
func (p *Pushes) channelFor(asked model.ChannelName, source model.QuotaCode) (model.ChannelName, error) {
	cfg := p.Config.Get()
	name := cmp.Or(asked, cfg.Sources[source].Channel)
	switch {
	case len(cfg.Channels) == 0:
		return name, model.Invalid("channel", "the config has no channel; add [channels.NAME] to it")
	case name == "" && source != "":
		return name, model.Invalid("channel", "is missing, and sources.%s.channel gives no default; name one, such as %s", source, model.Quote(cfg.ChannelNames()[0]))
	case name == "":
		return name, model.Invalid("channel", "is missing, and the package has no source to give a default; name one, such as %s", model.Quote(cfg.ChannelNames()[0]))
	}
	return name, model.OneOf("channel", "channel", name, cfg.ChannelNames())
}

func newDraft(pkg model.Package, name model.ChannelName, onlyNewDays int) model.Push {
	return model.Push{
		PackageCode: pkg.PackageCode, PackageName: pkg.PackageName, RuleID: pkg.RuleID, Channel: name, Operator: pkg.Operator, OnlyNewDays: onlyNewDays,
		Columns: pkg.Columns, KeyField: pkg.KeyField, HasHead: pkg.HasHead, Lineage: pkg.Lineage(),
		Counts: model.PushCounts{Total: pkg.PeopleNumber, Pending: pkg.PeopleNumber},
	}
}

// mapFields gives a push its Fields, unless its channel or a policy needs one that the package lacks.
func (p *Pushes) mapFields(push *model.Push) error { return p.mapBehind(push, p.requestOf(*push)) }

func (p *Pushes) mapBehind(push *model.Push, request policy.Request) error {
	push.Policies = request.Policies
	if _, err := p.channelFor(push.Channel, ""); err != nil {
		return err
	}
	outlet, err := p.Lend(push.Channel)
	if err != nil {
		return err
	}
	defer outlet.Return()
	var names []string
	fields := p.describe(push.Channel, outlet).Fields
	unmapped := len(fields) == 0
	for _, column := range push.Columns {
		if names = append(names, column.Name); unmapped && !column.Withheld {
			fields = append(fields, model.MappedField{Name: column.Name, Column: column.Name})
		}
	}
	for _, field := range fields {
		if operation.Place(push.Columns, field.Column) < 0 {
			return model.Invalid("channel", "%s needs the column %s, and package %s has only %s; select that too, or change channels.%[1]s.fields",
				push.Channel, model.Quote(field.Column), model.Quote(push.PackageName), model.Shorten(strings.Join(names, ", "), 200))
		} else if field.Name == model.DeliveryIDField {
			return model.Invalid("channel", "the package's column %s has the name of each person's id; give it another in channels.%s.fields", field.Name, push.Channel)
		}
	}
	mapped := *push
	mapped.Fields = fields
	gate, err := p.Policies.Open(request)
	if err != nil {
		return err
	}
	if _, err := fieldsBehind(gate, outlet, newMapping(mapped).fields); err != nil {
		return err
	}
	push.Fields = fields
	return nil
}

func checkOnlyNew(push model.Push) error {
	switch {
	case push.OnlyNewDays < 0 || push.OnlyNewDays > maxOnlyNewDays:
		return model.Invalid("onlyNewDays", "%d is out of range; use 1 to %d, or leave it out to send to everyone", push.OnlyNewDays, maxOnlyNewDays)
	case push.OnlyNewDays > 0 && push.RuleID == 0:
		return model.Invalid("onlyNewDays", "goes by what a rule has delivered, and no rule picked this package; exclude the earlier packages from it instead")
	case push.OnlyNewDays > 0 && len(identities(push)) == 0:
		return model.Invalid("onlyNewDays", "needs a key, phone or email to know people by; add one to the rule's selectFields")
	}
	return nil
}

func (p *Pushes) parseTime(text string) (time.Time, error) {
	const field = "delayedPushTime"
	now := p.Store.Now()
	at, err := model.ParseWhen(field, text, now)
	switch {
	case err != nil:
		return at, err
	case at.Before(now):
		return at, model.Invalid(field, "%s is in the past, as it is now %s; give a later time, such as \"tomorrow %s\"", at.Format(time.DateTime), now.Format(time.DateTime+" MST"), at.Format("15:04"))
	case at.Sub(now) > maxDelay:
		return at, model.Invalid(field, "%s is over a year away; check the year", at.Format(time.DateTime))
	}
	return at, nil
}

// draft checks a request for all but other pushes of the same people.
func (p *Pushes) draft(caller model.Caller, request model.SetCrowd) (model.Package, model.Push, error) {
	pkg, push, err := p.sketch(caller, request)
	if err == nil {
		err = cmp.Or(p.mapFields(&push), checkOnlyNew(push))
	}
	return pkg, push, err
}

// sketch gives the push that a request asks for, without its Fields.
func (p *Pushes) sketch(caller model.Caller, request model.SetCrowd) (pkg model.Package, push model.Push, err error) {
	if pkg, err = p.Store.Package(request.PackageCode); err != nil {
		return pkg, push, err
	} else if !pkg.PullStatus.Ready() {
		return pkg, push, files.NotReady(pkg)
	}
	name, err := p.channelFor(request.Channel, pkg.QuotaCode)
	if err != nil {
		return pkg, push, err
	}
	push = newDraft(pkg, name, request.OnlyNewDays)
	push.Messaging = request.Messaging
	if hourly := p.Config.Get().Messages; hourly != nil {
		push.Hourly = pkg.Origin == model.OriginMessages && name == hourly.Channel && !request.Again
	}
	if push.Operator, err = model.CleanName("operator", cmp.Or(request.Operator, caller.Name)); err != nil {
		return pkg, push, err
	}
	if when := strings.TrimSpace(request.DelayedPushTime); when != "" && !strings.EqualFold(when, "now") {
		push.DelayedPushTime, err = p.parseTime(when)
	}
	return pkg, push, err
}

// Preview says what SetCrowd would do.
func (p *Pushes) Preview(ctx context.Context, caller model.Caller, request model.SetCrowd) (model.PushPlan, error) {
	pkg, push, err := p.draft(caller, request)
	if err != nil {
		return model.PushPlan{}, err
	}
	outlet, err := p.Lend(push.Channel)
	if err != nil {
		return model.PushPlan{}, err
	}
	defer outlet.Return()
	plan := model.PushPlan{PackageName: pkg.PackageName, People: pkg.PeopleNumber, Channel: p.describe(push.Channel, outlet), Fields: push.Fields, DelayedPushTime: push.DelayedPushTime}
	gate, err := p.Policies.Open(p.requestOf(push))
	if err != nil {
		return plan, err
	}
	plan.Notes = append(p.notes(ctx, pkg), gate.Notes...)
	kin, err := p.Store.KinPushes(pkg, push.Channel)
	if err == nil {
		plan.Clash, err = p.clash(ctx, pkg, push, kin)
	}
	return plan, err
}

func (p *Pushes) notes(ctx context.Context, pkg model.Package) []string {
	notes, err := p.Selector().ScreenNotes(ctx, pkg.PackageFile, pkg.QuotaCode)
	if err != nil {
		notes = append(notes, "nothing is sent while this lasts: "+err.Error())
	}
	children, _ := p.Store.Packages(model.PackageFilter{Parent: pkg.PackageCode}) // Without them, only a note is missing.
	if slices.ContainsFunc(children.Items, func(child model.Package) bool { return child.Origin == model.OriginCut }) {
		notes = append(notes, "the package has been cut, and this sends to all its parts, any holdout too")
	}
	return append([]string{}, notes...)
}

// SetCrowd starts or schedules a push.
func (p *Pushes) SetCrowd(ctx context.Context, caller model.Caller, request model.SetCrowd) (model.Push, error) {
	pkg, draft, err := p.draft(caller, request)
	for err == nil {
		var kin []model.Push
		if kin, err = p.Store.KinPushes(pkg, draft.Channel); err != nil {
			break
		}
		if !request.Again {
			if refusal, err := p.clash(ctx, pkg, draft, kin); err != nil {
				return draft, err
			} else if refusal != nil {
				return draft, refusal
			}
		}
		var newest model.PushID
		if len(kin) > 0 {
			newest = kin[0].PushID
		}
		if push, err := p.Store.AddPush(caller.Name, draft, newest); !errors.Is(err, store.ErrNewKin) {
			return push, err
		}
	}
	return draft, err
}
