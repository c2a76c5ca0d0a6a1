package policy

import (
	"cmp"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Reads names, for a sender whose rows have no fixed columns, those that its policy reads, with the identity first,
// and then those by which any other policy counts.
func (p *Policies) Reads(name model.PolicyName) (columns []string) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	add := func(wanted bool, column string) {
		if column = folded(column); wanted && column != "" && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	if r := p.saved[name]; r != nil {
		away := false
		for _, own := range r.types {
			away = away || own.away > 0
		}
		add(true, r.Identity)
		add(true, r.Columns.Address)
		add(away || r.SkipRead, cmp.Or(r.Columns.LastLogin, model.DefaultLastLoginColumn))
		add(r.SkipRead, cmp.Or(r.Columns.MessageTime, model.DefaultMessageTimeColumn))
		add(r.BestHour, cmp.Or(r.Columns.BestHour, model.DefaultBestHourColumn))
	}
	for _, other := range p.names() {
		r := p.saved[other]
		add(r.counts(), r.Identity)
		add(r.counts(), r.Columns.Address)
	}
	return columns
}

// LookBack is how long the contact history must be kept.
func (p *Policies) LookBack() (longest time.Duration) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, r := range p.saved {
		longest = max(longest, r.lookBack)
		for _, m := range r.meters {
			longest = max(longest, m.per)
		}
	}
	return longest
}
