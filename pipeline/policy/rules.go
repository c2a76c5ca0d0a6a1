package policy

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
)

// lastRank is that of a type without one.
const lastRank = math.MaxInt32

// rules is one version of a policy, ready to judge by. Only its meters change.
type rules struct {
	model.Policy
	zone     *time.Location
	quiet    limit
	caps     []limit
	types    map[model.MessageType]typeRules
	texts    *channel.Texts
	lookBack time.Duration
	// ranked, perType and perProvider say what any of its rules goes by.
	ranked, perType, perProvider bool

	// providers has one audience for each provider that it names, and domains finds those. All else is in others.
	providers map[model.Provider]*audience
	domains   map[string]*audience
	others    *audience

	meters []*meter
	// metered fills the meters with what left before this version.
	metered *loading
}

type typeRules struct {
	rank int
	away time.Duration
	// tooSoon is the reason of those who have not been away for so long.
	tooSoon string
}

// limit is a cap. A quiet period is a cap of one.
type limit struct {
	max      int
	per      time.Duration
	kind     model.MessageType
	provider model.Provider
	reason   string
}

func (l limit) covers(kind model.MessageType, whom *audience) bool {
	return (l.kind == "" || l.kind == kind) && whom.fit(l.provider) > fitsNot
}

// audience is the addresses that a policy treats alike.
type audience struct {
	domain, group model.Provider
	windows       windows
	meters        []*meter
	sender        string
	// contents has those that fit it, the best first.
	contents []model.ContentRule
}

// fit is how closely a rule's provider names an audience.
type fit int

const (
	fitsNot fit = iota
	fitsAll
	fitsGroup
	fitsDomain
)

func (a *audience) fit(provider model.Provider) fit {
	switch provider {
	case "":
		return fitsAll
	case a.domain:
		return fitsDomain
	case a.group:
		return fitsGroup
	}
	return fitsNot
}

func (a *audience) content(kind model.MessageType) (model.ContentRule, bool) {
	for _, content := range a.contents {
		if content.Type == "" || content.Type == kind {
			return content, true
		}
	}
	return model.ContentRule{}, false
}

// closest gives those of some rules that fit an audience best.
func closest[R any](a *audience, all []R, provider func(R) model.Provider) (best []R) {
	level := fitsAll
	for _, rule := range all {
		if own := a.fit(provider(rule)); own > level {
			level, best = own, []R{rule}
		} else if own == level {
			best = append(best, rule)
		}
	}
	return best
}

// furnish gives an audience its share of a policy's rules.
func (a *audience) furnish(c *compiler) {
	a.windows = closest(a, c.windows, func(w window) model.Provider { return w.provider })
	for _, sender := range closest(a, c.senders, func(s model.SenderRule) model.Provider { return s.Provider }) {
		a.sender = sender.From
	}
	a.meters = slices.DeleteFunc(slices.Clone(c.meters), func(m *meter) bool { return a.fit(m.provider) == fitsNot })
	a.contents = slices.DeleteFunc(slices.Clone(c.contents), func(content model.ContentRule) bool { return a.fit(content.Provider) == fitsNot })
	slices.SortFunc(a.contents, func(x, y model.ContentRule) int {
		return cmp.Or(cmp.Compare(a.fit(y.Provider), a.fit(x.Provider)), cmp.Compare(y.Type, x.Type))
	})
}

func (r *rules) audienceOf(domain string) *audience { return cmp.Or(r.domains[domain], r.others) }

func (r *rules) rankOf(kind model.MessageType) int {
	if own, known := r.types[kind]; known {
		return own.rank
	}
	return lastRank
}

// counts reports whether it goes by the contact history.
func (r *rules) counts() bool { return r.lookBack > 0 }

func (r *rules) key() viewKey { return viewKey{folded(r.Identity), folded(r.Columns.Address)} }

// folded spells a type, provider or column as it is compared.
func folded[S ~string](name S) S { return S(strings.ToLower(strings.TrimSpace(string(name)))) }
