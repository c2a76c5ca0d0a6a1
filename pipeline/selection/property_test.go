package selection_test

import (
	"encoding/json"
	"flag"
	"reflect"
	"testing"

	"crowdpick/internal/ruletest"
)

var worlds = flag.Uint64("worlds", 3, "how many seeds the property test runs")

const rulesPerWorld = 250

func TestRandomRulesGiveThePlainAnswer(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		for seed := range *worlds {
			world, main, remote := ruletest.NewWorld(seed), open(t), open(t)
			must(t, world.Load(main.DB, remote.DB))
			rig, selecting := newRig(t, world.Config(main.driver, main.dsn, remote.dsn)), 0
			for number := range rulesPerWorld {
				want := world.NewCase()
				got, err := rig.try(want.Rule)
				if err != nil || !reflect.DeepEqual(got.rows, want.Rows) || !reflect.DeepEqual(got.counts, want.Counts) || int64(len(got.drops)) != want.Counts.TotalDropped() {
					rule, _ := json.Marshal(want.Rule)
					t.Fatalf("seed %d, rule %d: %v\n%s\n%s\n got %q %+v\nwant %q %+v", seed, number, err, rule, got.sql, got.rows, got.counts, want.Rows, want.Counts)
				}
				selecting += min(len(want.Rows), 1)
			}
			if selecting < rulesPerWorld/2 {
				t.Errorf("seed %d: only %d rules select anyone, which shows little", seed, selecting)
			}
		}
	})
}
