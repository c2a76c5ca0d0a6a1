package audience

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/store"
)

// Publish adds an audience, or replaces that of its name in one step.
func (a *Audiences) Publish(ctx context.Context, caller model.Caller, request model.Publication) (model.Audience, error) {
	spec := request.AudienceSpec
	var startErr, endErr error
	spec.StartsAt, startErr = a.readDate("startsAt", request.StartsAt)
	spec.EndsAt, endErr = a.readDate("endsAt", request.EndsAt)
	spec, err := clean(spec)
	if err = cmp.Or(startErr, endErr, err); err != nil {
		return model.Audience{}, err
	}
	record := store.Audience{Audience: model.Audience{AudienceSpec: spec, Kind: model.AudienceFixed, Version: request.Version}}
	var published *entry
	if spec.Live() {
		record.Kind = model.AudienceLive
		if err = a.check(&condition{tree: spec.Condition}); err == nil {
			published, err = a.commit(caller, record, nil)
		}
	} else if published, err = a.keepPeople(caller, record); published == nil && err == nil {
		published, err = a.publishPackage(ctx, caller, record)
	}
	if err != nil {
		return model.Audience{}, err
	}
	return a.describe(ctx, caller, published)
}

func (a *Audiences) readDate(field, text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err == nil || text == "" {
		return at, nil
	} else if at, ok := query.ReadMoment(text, a.Config.Get().Server.Timezone.Location); ok {
		return at, nil
	}
	return at, model.Invalid(field, `%s is not a time; write it like "2026-12-31", "2026-12-31 18:00:00" or "2026-12-31T18:00:00+08:00"`, model.Quote(text))
}

func checkCrowd(crowd model.Crowd) error {
	switch {
	case crowd.Live() && crowd.PackageCode != "":
		return model.Invalid("condition", "is given beside packageCode; give one of the two")
	case crowd.Live() && (crowd.Field != "" || crowd.Holds != ""):
		return model.Invalid("field", "and holds describe a package's column; leave them out beside a condition")
	case crowd.Holds != "":
		return model.OneOf("holds", "kind of id", crowd.Holds, model.IDKinds)
	}
	return nil
}

func clean(spec model.AudienceSpec) (model.AudienceSpec, error) {
	name, err := model.CleanName("name", string(spec.Name))
	if spec.Name = model.AudienceName(name); string(spec.Payload) == "null" {
		spec.Payload = nil
	}
	switch err = cmp.Or(err, checkCrowd(spec.Crowd)); {
	case err != nil:
	case spec.Live() && (spec.Follow || spec.RuleID != 0):
		err = model.Invalid("follow", "and ruleId are for a fixed audience; a live one follows the profiles by itself")
	case !spec.Live() && spec.PackageCode == "" && spec.RuleID == 0:
		err = model.Invalid("packageCode", "is missing; give a packageCode or a ruleId for a fixed audience, or a condition for a live one")
	case !spec.EndsAt.IsZero() && !spec.EndsAt.After(spec.StartsAt):
		err = model.Invalid("endsAt", "is not after startsAt, so the audience would never be in force")
	case spec.Priority < -model.MaxAudiencePriority || spec.Priority > model.MaxAudiencePriority:
		err = model.Invalid("priority", "%d is out of range; use -%d (last) to %[2]d (first)", spec.Priority, model.MaxAudiencePriority)
	case len(spec.Payload) > model.MaxPayloadBytes:
		err = model.Invalid("payload", "is over the limit of %d KiB; give the creative's id or address in place of its content", model.MaxPayloadBytes>>10)
	case len(spec.Condition) > model.MaxLiveConditionBytes:
		err = model.Invalid("condition", "is over the limit of %d KiB; upload a long list of ids, and publish that package", model.MaxLiveConditionBytes>>10)
	case !spec.Live():
		spec.Condition, spec.Holds, spec.Follow = nil, cmp.Or(spec.Holds, model.IDUser), spec.Follow || spec.PackageCode == ""
	}
	return spec, err
}

func (a *Audiences) commit(caller model.Caller, record store.Audience, people *members) (*entry, error) {
	a.changing.Lock()
	defer a.changing.Unlock()
	return a.commitLocked(caller, record, people)
}

func (a *Audiences) commitLocked(caller model.Caller, record store.Audience, people *members) (*entry, error) {
	old := a.named(record.Name)
	if old == nil && len(a.all()) >= model.MaxAudiences {
		return nil, model.Errorf(model.CodeConflict, "there are %d audiences, which is the limit; delete those that have ended", model.MaxAudiences)
	}
	record, err := a.Store.PublishAudience(caller.Name, record)
	if err != nil {
		return nil, err
	}
	next := newEntry(record, people)
	a.replace(old, next)
	return next, nil
}

// keepPeople publishes a fixed audience anew with the people that it has, whose package may be long gone.
// It gives nil if the record asks for other people.
func (a *Audiences) keepPeople(caller model.Caller, record store.Audience) (*entry, error) {
	a.changing.Lock()
	defer a.changing.Unlock()
	old := a.named(record.Name)
	if old == nil || old.members == nil || old.Field != record.Field {
		return nil, nil
	}
	goesOn := old.Follow && record.Follow && old.RuleID == record.RuleID
	stays := old.PackageCode == record.PackageCode && (!record.Follow || old.Follow && record.RuleID == 0)
	if !goesOn && !stays {
		return nil, nil
	}
	kept := old.Audience
	kept.AudienceSpec, kept.Version = record.AudienceSpec, record.Version
	if kept.PackageCode, kept.RuleID = old.PackageCode, old.RuleID; !kept.Follow {
		kept.Fault = nil
	}
	return a.commitLocked(caller, kept, old.members)
}

func (a *Audiences) publishPackage(ctx context.Context, caller model.Caller, record store.Audience) (*entry, error) {
	pkg, err := a.packageOf(record.AudienceSpec)
	if err != nil {
		return nil, err
	}
	people, err := a.takeUp(ctx, &record, pkg)
	if err != nil {
		return nil, err
	}
	published, err := a.commit(caller, record, people)
	if err != nil {
		a.discard(record.File)
	}
	return published, err
}

// packageOf gives the package that is named or, to an audience that follows, the newest of its rule.
func (a *Audiences) packageOf(spec model.AudienceSpec) (pkg model.Package, err error) {
	if spec.PackageCode != "" {
		pkg, err = a.Store.Package(spec.PackageCode)
		switch {
		case err != nil || !spec.Follow:
			return pkg, err
		case !pkg.IsRun():
			return pkg, model.Invalid("follow", "package %s is not a run of a rule, so it has no successor; leave follow out, or give a ruleId in place of the package", model.Quote(pkg.PackageName))
		case spec.RuleID != 0 && spec.RuleID != pkg.RuleID:
			return pkg, model.Invalid("ruleId", "package %s is of rule %d; give only one of the two", model.Quote(pkg.PackageName), pkg.RuleID)
		}
	}
	rule, err := a.Store.Rule(cmp.Or(spec.RuleID, pkg.RuleID), 0)
	if err != nil {
		return pkg, err
	}
	newest, err := a.Store.NewestRun(rule.RuleID, "")
	if err != nil {
		return pkg, err
	} else if newest == nil {
		return pkg, model.Errorf(model.CodeConflict, "rule %s has no package that is ready; generate one first, and wait for it", model.Quote(rule.RuleName))
	}
	return *newest, nil
}

// takeUp saves a package's people in a new file, and makes the record name that.
func (a *Audiences) takeUp(ctx context.Context, record *store.Audience, pkg model.Package) (*members, error) {
	people, blank, err := a.readIDs(ctx, pkg, record.Field)
	if err != nil {
		return nil, err
	}
	record.PackageCode, record.PackageName, record.RuleID, record.RuleName = pkg.PackageCode, pkg.PackageName, pkg.RuleID, pkg.RuleName
	record.People, record.Blank = people.size(), blank
	return people, people.save(a.dir, record)
}

func idColumn(pkg model.Package, field string) (int, error) {
	names := pkg.ColumnNames()
	if field = cmp.Or(field, pkg.KeyField); field == "" {
		return 0, model.Invalid("field", "package %s lacks its source's key; name the column that holds the ids, or add the key to the rule's selectFields", model.Quote(pkg.PackageName))
	}
	at := slices.Index(names, field)
	if at < 0 {
		return 0, model.Invalid("field", "%s", model.Unknown(fmt.Sprintf("column of %s", model.Quote(pkg.PackageName)), field, names))
	} else if pkg.Columns[at].Hash != "" {
		return 0, model.Invalid("field", "column %s is hashed, so it matches no id; name another, or have the rule write it plainly", model.Quote(field))
	}
	return at, nil
}

// readIDs succeeds only on the whole, unaltered file.
func (a *Audiences) readIDs(ctx context.Context, pkg model.Package, field string) (people *members, blank int64, _ error) {
	if !pkg.PullStatus.Ready() {
		return nil, 0, files.NotReady(pkg)
	}
	at, err := idColumn(pkg, field)
	if err != nil {
		return nil, 0, err
	}
	if err := a.reading.Take(ctx); err != nil {
		return nil, 0, err
	}
	defer a.reading.Release()
	people = newMembers()
	err = files.EachPerson(ctx, a.Files, pkg, func(row rows.Row) error {
		if len(row[at]) == 0 {
			blank++
		} else {
			people.add(string(row[at]))
		}
		return nil
	})
	people.seal()
	return people, blank, err
}
