package store

import (
	"fmt"
	"slices"

	"crowdpick/internal/model"
)

// SeedStrategies saves the defaults if there has never been a strategy, and gives the latest version of each, the deleted too.
func (s *Store) SeedStrategies(defaults []model.Strategy) ([]model.Strategy, error) {
	return update(s, model.BySystem, func(t *txn) ([]model.Strategy, error) {
		if first, _ := t.first(bucketStrategies, nil); first == nil {
			for _, strategy := range defaults {
				strategy.UpdatedAt, strategy.UpdatedBy, strategy.Enabled = t.now, t.by, new(true)
				t.putStrategy(strategy)
			}
		}
		return every[model.Strategy](t, bucketStrategies), nil
	})
}

func strategyVersionKey(id model.StrategyID, version int) []byte {
	return slices.Concat(numberKey(id), numberKey(version))
}

func (t *txn) putStrategy(strategy model.Strategy) {
	data := encode(strategy)
	t.put(bucketStrategies, numberKey(strategy.StrategyID), data)
	t.put(bucketStrategyVersions, strategyVersionKey(strategy.StrategyID, strategy.Version), data)
}

// SaveStrategies saves a new version of each of some strategies.
func (s *Store) SaveStrategies(by string, changes []model.StrategyChange) error {
	return s.write(by, func(t *txn) error {
		for _, change := range changes {
			strategy := change.Strategy
			if t.get(bucketStrategyVersions, strategyVersionKey(strategy.StrategyID, strategy.Version)) != nil {
				return model.Errorf(model.CodeConflict, "strategy %d has a version %d already; restart the server, to have it read the strategies again", strategy.StrategyID, strategy.Version)
			}
			t.putStrategy(strategy)
			t.announce(fmt.Sprint("strategy ", strategy.StrategyID), model.Change{
				Kind: model.ChangeStrategy, Event: change.Event, Name: model.MaskText(strategy.Pattern), StrategyID: strategy.StrategyID,
				Remark: fmt.Sprintf("version %d: %s in %s", strategy.Version, strategy.Action, strategy.Path()),
			})
		}
		return nil
	})
}

// Strategy reads one version of a strategy, or the latest if version is 0.
func (s *Store) Strategy(id model.StrategyID, version int) (model.Strategy, error) {
	return view(s, func(t *txn) (model.Strategy, error) { return found(t.strategy(id, version)) })
}

func (t *txn) strategy(id model.StrategyID, version int) (*model.Strategy, error) {
	if id == 0 {
		return nil, model.Invalid("strategyId", "is missing; \"crowdpick strategy list\" shows the ids")
	}
	data := t.get(bucketStrategies, numberKey(id))
	if data == nil {
		return nil, model.Errorf(model.CodeNotFound, "there is no strategy %d; \"crowdpick strategy list\" shows the ids", id)
	}
	if version != 0 {
		if data = t.get(bucketStrategyVersions, strategyVersionKey(id, version)); data == nil {
			return nil, model.Errorf(model.CodeNotFound, "strategy %d has no version %d; \"crowdpick strategy versions %d\" lists them", id, version, id)
		}
	}
	return decode[model.Strategy](data)
}

// StrategyVersions lists the versions of one strategy.
func (s *Store) StrategyVersions(id model.StrategyID, page model.Page) (model.List[model.Strategy], error) {
	return view(s, func(t *txn) (model.List[model.Strategy], error) {
		if _, err := t.strategy(id, 0); err != nil {
			return model.List[model.Strategy]{}, err
		}
		return listPage(t, bucketStrategyVersions, numberKey(id), page, decodeEntry[model.Strategy])
	})
}
