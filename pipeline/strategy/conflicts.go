package strategy

import (
	"cmp"
	"fmt"
	"slices"

	"crowdpick/internal/model"
)

const maxWarnings = 10

// warnings lists the conflicts of one strategy with the rest of a table.
func (s *Strategies) warnings(table *Table, e *entry) (warnings []model.StrategyWarning) {
	if !e.On() || e.Deleted {
		return nil
	}
	if names := s.ownChannels(e.BizType); e.Line == model.OwnLine && e.Channel != "" && !slices.Contains(names, e.Channel) {
		warnings = append(warnings, model.StrategyWarning{Message: "it can never win: " + model.Unknown("queue or channel", e.Channel, names)})
	}
	var rivals []*entry
	for _, other := range table.byID {
		if other != e && (other.appliesIn(e.Scope) || other.On() && e.appliesIn(other.Scope)) {
			rivals = append(rivals, other)
		}
	}
	slices.SortFunc(rivals, byRank)
	for _, other := range rivals {
		if warning, found := conflict(e, other); found {
			if warnings = append(warnings, warning); len(warnings) == maxWarnings {
				break
			}
		}
	}
	return warnings
}

func conflict(e, other *entry) (_ model.StrategyWarning, found bool) {
	warn := func(example, format string, args ...any) (model.StrategyWarning, bool) {
		return model.StrategyWarning{Other: other.StrategyID, Example: example, Message: fmt.Sprintf(format, args...)}, true
	}
	name := func() string { return fmt.Sprintf("strategy %d (%s)", other.StrategyID, model.Quote(other.Pattern)) }
	switch {
	case shadows(other, e):
		return warn(e.pattern.Example(), "it can never win: %s comes first for every reason that it matches, such as %s; raise its sequence", name(), model.Quote(e.pattern.Example()))
	case shadows(e, other):
		return warn(other.pattern.Example(), "%s can never win: this one comes first for every reason that it matches, such as %s", name(), model.Quote(other.pattern.Example()))
	case byStanding(e, other) == 0:
		if example, overlap := e.pattern.Overlap(other.pattern); overlap {
			return warn(example, "it ties with %s on a reason such as %s, where the older wins; give one a higher sequence", name(), model.Quote(example))
		}
	}
	return model.StrategyWarning{}, false
}

// shadows reports whether a wins wherever b applies.
func shadows(a, b *entry) bool {
	return byRank(a, b) < 0 && cmp.Or(a.Channel, b.Channel) == b.Channel && (a.inside == nil || a.identity.gray == b.identity.gray) && a.pattern.Covers(b.pattern)
}

// ownChannels names the queues of our picks, the channels of our pushes, or the outputs of our routes.
func (s *Strategies) ownChannels(bizType model.BizType) (names []string) {
	cfg := s.config.Get()
	if bizType == model.BizRoute {
		names = append(names, string(model.OutputProfile), string(model.OutputMessage))
	}
	if bizType != model.BizPick {
		for name := range cfg.Channels {
			names = append(names, string(name))
		}
	} else {
		names = append(names, string(model.OperationsQueue))
		for source := range cfg.Sources {
			names = append(names, string(cfg.QueueOf(source)))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
