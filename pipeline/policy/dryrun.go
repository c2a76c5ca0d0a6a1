package policy

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// DryRun says what a push of a package would do now. It sends nothing, and records only that people were revealed.
func (p *Policies) DryRun(ctx context.Context, caller model.Caller, asked model.DryRunRequest) (result model.DryRun, err error) {
	if err := caller.MayReveal(asked.Reveal); err != nil {
		return result, err
	}
	pkg, err := p.Store.Package(asked.PackageCode)
	if err != nil {
		return result, err
	} else if !pkg.PullStatus.Ready() {
		return result, files.NotReady(pkg)
	}
	if err := p.trying.Take(ctx); err != nil {
		return result, err
	}
	defer p.trying.Release()
	gates, release, err := p.gatesFor(asked, pkg)
	if err != nil {
		return result, err
	}
	defer release()
	surveys, err := p.surveyPackage(ctx, pkg, gates)
	if err != nil {
		return result, err
	}
	result = surveys[0].sum(pkg)
	if len(surveys) == 1 {
		return result, nil
	}
	result.Present, result.Revealed = new(surveys[1].sum(pkg).Funnel), asked.Reveal
	if err := p.compare(ctx, pkg, surveys[0].stops, surveys[1].stops, &result); err != nil || !asked.Reveal {
		return result, err
	}
	return result, p.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditDryRunRevealed, Target: string(pkg.PackageCode), Name: pkg.PackageName, PackageCode: pkg.PackageCode})
}

// gatesFor gives the gate that was asked about and, for a draft, the present one too.
func (p *Policies) gatesFor(asked model.DryRunRequest, pkg model.Package) (_ []*Gate, release func(), err error) {
	cfg, draft := p.Config.Get(), (*rules)(nil)
	if asked.Channel != "" {
		if err := model.OneOf("channel", "channel", asked.Channel, cfg.ChannelNames()); err != nil {
			return nil, nil, err
		}
	}
	if asked.Draft != nil {
		spec := *asked.Draft
		spec.Name = cmp.Or(spec.Name, asked.Policy)
		if draft, err = p.compile(model.Policy{PolicySpec: spec}); err != nil {
			return nil, nil, err
		}
		asked.Policy = cmp.Or(asked.Policy, draft.Name)
	}
	settings := cfg.Channels[asked.Channel]
	request := Request{Policies: Names(settings.Policy, asked.Policy), Messaging: asked.Messaging, Columns: pkg.Columns, KeyField: pkg.KeyField, Mails: settings.Kind == model.ChannelSMTP}
	if len(request.Policies) == 0 {
		return nil, nil, model.Invalid("policy", "is missing; name a saved one, give a draft, or name a channel that has one")
	}
	gate, err := p.open(request, draft)
	if err != nil || draft == nil {
		return []*Gate{gate}, func() {}, err
	}
	if _, err := p.find(asked.Policy); err != nil { // A new policy is set against none.
		request.Policies = slices.DeleteFunc(slices.Clone(request.Policies), func(name model.PolicyName) bool { return name == asked.Policy })
	}
	present, err := p.Open(request)
	own := newHistory(draft.key(), draft.lookBack)
	if j := gate.first(func(j *judge) bool { return j.rules == draft }); draft.counts() && (j.history == nil || j.history.keep < draft.lookBack) {
		j.history = own
	}
	return []*Gate{gate, present}, own.close, err
}

func (p *Policies) surveyPackage(ctx context.Context, pkg model.Package, gates []*Gate) (surveys []*survey, _ error) {
	defer func() {
		for _, s := range surveys {
			s.finish()
			s.release()
		}
	}()
	for _, gate := range gates {
		if err := gate.prepare(ctx); err != nil {
			return surveys, err
		}
	}
	for _, gate := range gates {
		s := gate.newSurvey()
		if s.pretends, surveys = true, append(surveys, s); len(surveys) > 1 {
			s.now = surveys[0].now
		}
	}
	err := p.eachRow(ctx, pkg, func(at uint32, row rows.Row) (err error) {
		for i := 0; i < len(surveys) && err == nil; i++ {
			err = surveys[i].add(at, row)
		}
		return err
	})
	if err == nil && !gates[0].Current() {
		err = model.Errorf(model.CodeConflict, "%v; run it again", ErrChanged)
	}
	return surveys, err
}

func (p *Policies) eachRow(ctx context.Context, pkg model.Package, use func(at uint32, row rows.Row) error) error {
	var read uint32
	return files.EachPerson(ctx, p.Files, pkg, func(row rows.Row) error {
		read++
		return use(read-1, row)
	})
}

func (s *survey) sum(pkg model.Package) model.DryRun {
	none := model.Difference{Examples: []model.StoppedPerson{}}
	result := model.DryRun{Reasons: []model.ReasonCount{}, Columns: pkg.Columns, Gained: none, Lost: none}
	for _, reason := range slices.Sorted(maps.Keys(s.stops)) {
		result.Reasons = append(result.Reasons, model.ReasonCount{Outcome: model.OutcomeSkipped, Reason: model.MaskText(reason), People: int64(s.stops[reason].GetCardinality())})
	}
	slices.SortStableFunc(result.Reasons, func(a, b model.ReasonCount) int { return cmp.Compare(b.People, a.People) })
	for key, people := range s.lanes {
		if !s.timings[key].None() {
			result.Waiting += int64(people.GetCardinality())
		}
	}
	result.Funnel = *model.NewFunnel(pkg.PeopleNumber, result.Reasons)
	return result
}

func (s Stops) everyone() *Set { return roaring.FastOr(slices.Collect(maps.Values(s))...) }

// compare fills in who is gained and lost by a draft.
func (p *Policies) compare(ctx context.Context, pkg model.Package, draft, present Stops, result *model.DryRun) error {
	gained, lost := roaring.AndNot(present.everyone(), draft.everyone()), roaring.AndNot(draft.everyone(), present.everyone())
	result.Gained.People, result.Lost.People = int64(gained.GetCardinality()), int64(lost.GetCardinality())
	shown := roaring.Or(firstOf(gained, model.MaxDryRunExamples), firstOf(lost, model.MaxDryRunExamples))
	if shown.IsEmpty() {
		return nil
	}
	sample := model.Sample{Columns: pkg.Columns, Revealed: result.Revealed}
	return p.eachRow(ctx, pkg, func(at uint32, row rows.Row) error {
		if !shown.Contains(at) {
			return nil
		}
		side, stops := &result.Lost, draft
		if gained.Contains(at) {
			side, stops = &result.Gained, present
		}
		sample.Add(row.Strings())
		for reason, who := range stops {
			if who.Contains(at) {
				side.Examples = append(side.Examples, model.StoppedPerson{Row: sample.Rows[len(sample.Rows)-1], Reason: model.MaskText(reason)})
			}
		}
		return nil
	})
}
