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

	// providers has one cohort for each provider that it names, and domains finds those. All else is in others.
	providers map[model.Provider]*cohort
	domains   map[string]*cohort
	others    *cohort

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

func (l limit) covers(kind model.MessageType, whom *cohort) bool {
	return (l.kind == "" || l.kind == kind) && whom.fit(l.provider) > fitsNot
}

// cohort is the addresses that a policy treats alike.
type cohort struct {
	domain, group model.Provider
	windows       windows
	meters        []*meter
	sender        string
	// contents has those that fit it, the best first.
	contents []model.ContentRule
}

// fit is how closely a rule's provider names a cohort.
type fit int

const (
	fitsNot fit = iota
	fitsAll
	fitsGroup
	fitsDomain
)

func (c *cohort) fit(provider model.Provider) fit {
	switch provider {
	case "":
		return fitsAll
	case c.domain:
		return fitsDomain
	case c.group:
		return fitsGroup
	}
	return fitsNot
}

func (c *cohort) content(kind model.MessageType) (model.ContentRule, bool) {
	for _, content := range c.contents {
		if content.Type == "" || content.Type == kind {
			return content, true
		}
	}
	return model.ContentRule{}, false
}

// closest gives those of some rules that fit a cohort best.
func closest[R any](c *cohort, all []R, provider func(R) model.Provider) (best []R) {
	level := fitsAll
	for _, rule := range all {
		if own := c.fit(provider(rule)); own > level {
			level, best = own, []R{rule}
		} else if own == level {
			best = append(best, rule)
		}
	}
	return best
}

// furnish gives a cohort its share of a policy's rules.
func (c *cohort) furnish(from *compiler) {
	c.windows = closest(c, from.windows, func(w window) model.Provider { return w.provider })
	for _, sender := range closest(c, from.senders, func(s model.SenderRule) model.Provider { return s.Provider }) {
		c.sender = sender.From
	}
	c.meters = slices.DeleteFunc(slices.Clone(from.meters), func(m *meter) bool { return c.fit(m.provider) == fitsNot })
	c.contents = slices.DeleteFunc(slices.Clone(from.contents), func(content model.ContentRule) bool { return c.fit(content.Provider) == fitsNot })
	slices.SortFunc(c.contents, func(x, y model.ContentRule) int {
		return cmp.Or(cmp.Compare(c.fit(y.Provider), c.fit(x.Provider)), cmp.Compare(y.Type, x.Type))
	})
}

func (r *rules) cohortOf(domain string) *cohort { return cmp.Or(r.domains[domain], r.others) }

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
