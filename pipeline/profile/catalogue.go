package profile

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"crowdpick/internal/model"
)

const (
	day         = 24 * time.Hour
	maxLifetime = 3650 * day
)

// Catalogue describes every tag.
func (p *Profiles) Catalogue() (catalogue model.ProfileCatalogue) {
	_ = p.Read(func(v *View) error {
		catalogue = model.ProfileCatalogue{People: int64(v.everyone.GetCardinality()), Items: []model.ProfileTag{}}
		for _, t := range v.sorted() {
			catalogue.Items = append(catalogue.Items, v.describe(t))
		}
		return nil
	})
	return catalogue
}

// InUse reports whether there is a person or a tag.
func (p *Profiles) InUse() bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return len(p.state.named) > 0 || !p.state.everyone.IsEmpty()
}

// Kind gives how a tag of this name is masked.
func (p *Profiles) Kind(name string) model.FieldKind {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if t := p.state.named[name]; t != nil {
		return t.Kind
	}
	return model.KindPlain
}

// Tag describes one tag. An unknown one is refused as the request's field at place.
func (v *View) Tag(place, name string) (model.ProfileTag, error) {
	if t := v.named[name]; t != nil {
		return v.describe(t), nil
	}
	return model.ProfileTag{}, model.Invalid(place, "%s", model.Unknown("profile tag", name, slices.Sorted(maps.Keys(v.named))))
}

func (v *View) describe(t *tag) model.ProfileTag {
	described := model.ProfileTag{
		Name: t.Name, Type: t.Type, Kind: t.Kind, Lifetime: spellLifetime(t.Lifetime), Origin: t.Origin, People: t.count,
		CreatedAt: t.CreatedAt.In(v.options.Zone), UpdatedAt: t.UpdatedAt.In(v.options.Zone),
	}
	if t.stamped {
		described.People = int64(t.holders(v.now).GetCardinality())
	}
	described.Coverage = float64(described.People) / float64(max(v.everyone.GetCardinality(), 1))
	return described
}

// Declare makes a tag, or changes its kind or lifetime. Values that had no lifetime begin theirs now.
func (p *Profiles) Declare(origin string, asked model.TagDeclaration) (described model.ProfileTag, err error) {
	err = p.commit(origin, func(w *writer) error {
		defined, err := w.specOf(asked)
		if err != nil {
			return err
		}
		t := w.named[asked.Name]
		if t == nil || t.spec != defined {
			// A longer lifetime must not bring back what is gone.
			for n := 0; t != nil && n < len(t.pages); n++ {
				w.expire(t, n)
			}
			t = w.declare(defined)
		}
		described = w.view().describe(t)
		return nil
	})
	return described, err
}

func (w *writer) specOf(asked model.TagDeclaration) (defined spec, err error) {
	switch t := w.named[asked.Name]; {
	case t != nil && asked.Type != "" && asked.Type != t.Type:
		return defined, model.Errorf(model.CodeConflict, "tag %s is of type %s, and a type cannot change; drop the tag first, or use another name", model.Quote(t.Name), t.Type)
	case t != nil:
		defined = t.spec
	case CheckName(asked.Name) != nil:
		return defined, model.Invalid("name", "%v", tagFault(asked.Name, CheckName(asked.Name)))
	case len(w.named) >= model.MaxProfileTags:
		return defined, model.Invalid("name", "%v", tagFault(asked.Name, errTooManyTags))
	default:
		if err := model.OneOf("type", "type", asked.Type, model.TagTypes); err != nil {
			return defined, err
		}
		defined = w.newSpec(asked.Name, asked.Type)
	}
	if asked.Kind != nil {
		defined.Kind = *asked.Kind
	}
	if defined.Kind != model.KindPlain {
		if err := model.OneOf("kind", "kind", defined.Kind, model.PersonalKinds); err != nil {
			return defined, err
		}
		if defined.Kind != model.KindSecret && defined.Type != model.TagText && defined.Type != model.TagNumber {
			return defined, model.Invalid("kind", "a %s is no value of type %s; use secret to mask this tag", defined.Kind, defined.Type)
		}
	}
	if asked.Lifetime != nil {
		defined.Lifetime, err = parseLifetime(*asked.Lifetime)
	}
	return defined, err
}

// Drop removes a tag from everybody, and frees its name.
func (p *Profiles) Drop(origin, name string) (described model.ProfileTag, err error) {
	err = p.commit(origin, func(w *writer) error {
		if described, err = w.view().Tag("name", name); err != nil {
			return model.Errorf(model.CodeNotFound, "%v", err)
		}
		w.do(&step{kind: recordDrop, edits: []edit{{tag: w.named[name].ID, action: removeValue}}})
		return nil
	})
	return described, err
}

// parseLifetime reads a time like "30d" or "90m". "" and "0" are for ever.
func parseLifetime(text string) (time.Duration, error) {
	if text == "" || text == "0" {
		return 0, nil
	}
	lifetime, ok := model.ParseLength(text)
	if !ok || lifetime < time.Second || lifetime > maxLifetime || lifetime%time.Second != 0 {
		return 0, model.Invalid("lifetime", `%s is not whole seconds from 1s to 3650d; write it like 30d or 90m, or "" for ever`, model.Quote(text))
	}
	return lifetime, nil
}

func spellLifetime(lifetime time.Duration) string {
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if lifetime > 0 && lifetime%unit == 0 {
			return strconv.Itoa(int(lifetime/unit)) + "dhms"[i:i+1]
		}
	}
	return ""
}

// expire removes the values of one page whose lifetime is over.
func (w *writer) expire(t *tag, n int) {
	cutoff := t.cutoff(w.now)
	if !t.stamped || n >= len(t.pages) || t.pages[n] == nil || t.pages[n].oldest > cutoff {
		return
	}
	var gone []Ordinal
	p, oldest := t.own(n), w.stamp
	for at, rank := range p.people() {
		if p.stamps[rank] <= cutoff {
			gone = append(gone, Ordinal(n)*pagePeople+at)
		} else {
			oldest = min(oldest, p.stamps[rank])
		}
	}
	p.oldest = oldest
	for _, who := range gone {
		change := w.stepOf(recordExpire, who)
		change.edits = []edit{{tag: t.ID, action: removeValue}}
		w.do(&change)
	}
}

// Sweep removes the values whose lifetime is over, which no read has shown since, and tells the feed.
func (p *Profiles) Sweep() error {
	type place struct {
		tag  *tag
		page int
	}
	var due []place
	_ = p.Read(func(v *View) error {
		for _, t := range v.tags {
			for n := 0; t.stamped && n < len(t.pages); n++ {
				if t.pages[n] != nil && t.pages[n].oldest <= t.cutoff(v.now) {
					due = append(due, place{t, n})
				}
			}
		}
		return nil
	})
	for _, one := range due {
		if err := p.change("", func(w *writer) error { w.expire(one.tag, one.page); return nil }); err != nil {
			return err
		}
	}
	return p.log.sync()
}
