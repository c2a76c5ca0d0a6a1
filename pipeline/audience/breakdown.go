package audience

import (
	"cmp"
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/profile"
)

// Breakdown gives the distribution of a tag in a crowd, beside everyone's.
func (a *Audiences) Breakdown(ctx context.Context, _ model.Caller, request model.BreakdownRequest) (chart model.Breakdown, _ error) {
	if request.Limit < 0 || request.Limit > model.MaxBars {
		return chart, model.Invalid("limit", "%d is out of range; ask for 1 to %d bars", request.Limit, model.MaxBars)
	}
	who, err := a.crowdOf(ctx, request)
	if err != nil {
		return chart, err
	}
	if err := a.charting.Take(ctx); err != nil {
		return chart, err
	}
	defer a.charting.Release()
	view, people, unknown, err := a.freeze(ctx, who)
	if err != nil {
		return chart, err
	}
	tag, err := view.Tag("tag", request.Tag)
	if err != nil {
		return chart, err
	}
	chart = model.Breakdown{
		Tag: tag.Name, NoProfile: unknown, Masked: tag.Kind != model.KindPlain, Items: []model.Bar{},
		Share: model.Share{Count: int64(people.GetCardinality()), Everyone: int64(view.Everyone().GetCardinality())},
	}
	tally{view, tag, people, cmp.Or(request.Limit, model.DefaultBars)}.fill(&chart)
	return chart, nil
}

// crowdOf gives the people of a request as an audience has them. With neither a condition nor members, it is everyone.
func (a *Audiences) crowdOf(ctx context.Context, request model.BreakdownRequest) (who *entry, err error) {
	switch err := checkCrowd(request.Crowd); {
	case err != nil:
		return nil, err
	case request.Tag == "":
		return nil, model.Invalid("tag", "is missing; \"crowdpick profile tags\" shows the names")
	case request.Audience != "" && (request.Live() || request.PackageCode != ""):
		return nil, model.Invalid("audience", "is given beside a condition or a package; give one of them")
	case request.Audience != "":
		if who, err = a.find(request.Audience); err == nil && who.lost != nil {
			return nil, model.Errorf(model.CodeConflict, "%s", lostRemark(who))
		}
		return who, err
	}
	who = &entry{}
	if who.Crowd = request.Crowd; request.PackageCode == "" {
		return who, nil
	}
	pkg, err := a.Store.Package(request.PackageCode)
	if err != nil {
		return nil, err
	}
	who.members, _, err = a.readIDs(ctx, pkg, request.Field)
	return who, err
}

// freeze gives the profiles at one moment, who of them is in a crowd, and how many of its ids have no profile.
func (a *Audiences) freeze(ctx context.Context, who *entry) (view *profile.View, people *roaring.Bitmap, unknown int64, err error) {
	if !who.Live() {
		if view = a.Profiles.Freeze(); who.members == nil {
			return view, view.Everyone(), 0, nil
		}
		people, found := profilesOf(view, who)
		return view, people, who.members.size() - found, nil
	}
	view, people, err = a.Profiles.FreezeWith(ctx, who.Condition)
	return view, people, 0, err
}

// profilesOf goes through the profiles, since a hash cannot be turned back into its id. It also counts the ids found.
func profilesOf(view *profile.View, who *entry) (people *roaring.Bitmap, found int64) {
	people = roaring.New()
	view.Everyone().Iterate(func(ordinal uint32) bool {
		ids := [][]byte{view.UserID(ordinal)}
		if who.Holds == model.IDDevice {
			ids = view.Devices(ordinal)
		}
		for _, id := range ids {
			if len(id) > 0 && who.members.has(newProbe(string(id))) {
				people.Add(ordinal)
				found++
			}
		}
		return true
	})
	return people, found
}
