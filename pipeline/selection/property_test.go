package selection_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"crowdpick/internal/model"
	"crowdpick/internal/ruletest"
)

var worlds = flag.Uint64("worlds", 2, "how many seeds the property test runs, at least 2")

const (
	rulesPerWorld = 200
	// leastDecisive is how many rules' files must depend on each form.
	leastDecisive = 3
	mostFaults    = 5
)

func TestRandomRulesGiveThePlainAnswer(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		t.Parallel()
		decisive, selecting, faults := map[ruletest.Form]int{}, uint64(0), 0
		for seed := range *worlds {
			world, main, remote := ruletest.NewWorld(seed), open(t), open(t)
			must(t, world.Load(main.DB, remote.DB))
			rig := newRigWith(t, world.Config(main.driver, main.dsn, remote.dsn), world.Package)
			must(t, world.WriteFiles(rig.ftpRoot()))
			for number := range rulesPerWorld {
				want := world.NewCase()
				if err := rig.holdTo(want); err != nil {
					rule, _ := json.Marshal(want.Rule)
					t.Errorf("seed %d, rule %d: %s\n%v", seed, number, rule, err)
					if faults++; faults == mostFaults {
						return
					}
				}
				for _, form := range want.Decisive {
					decisive[form]++
				}
				selecting += uint64(min(len(want.Rows), 1))
			}
		}
		if selecting < *worlds*rulesPerWorld/2 {
			t.Errorf("only %d rules select anyone, which shows little", selecting)
		}
		for _, form := range ruletest.Forms {
			if decisive[form] < leastDecisive {
				t.Errorf("%s decides the file of only %d rules, which shows little", form, decisive[form])
			}
		}
		t.Logf("rules whose file depends on each form: %v", decisive)
	})
}

// holdTo gives the first way in which a pick or a preview differs from the case's answer.
func (r rig) holdTo(want ruletest.Case) error {
	got, err := r.try(want.Rule)
	preview, previewErr := r.tryPreview(want.Rule)
	if err := errors.Join(err, previewErr); err != nil {
		return err
	}
	var dropped map[model.DropReason][]string
	if want.Dropped != nil {
		dropped = got.dropped
	}
	for _, keys := range dropped {
		slices.Sort(keys)
	}
	for i := range preview.Steps {
		preview.Steps[i].Label = ""
	}
	for _, c := range []struct {
		what      string
		got, want any
	}{
		{"dropped keys", dropped, want.Dropped},
		{"rows", got.rows, want.Rows},
		{"counts", got.counts, want.Counts},
		{"the preview's count", preview.Count, int64(len(got.rows))},
		{"the preview's counts", preview.Counts, want.Counts},
		{"the preview's steps", preview.Steps, want.Steps},
		{"rows in the sample", len(preview.Sample.Rows), min(10, len(want.Rows))},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			return fmt.Errorf("%s\n%s:\n got %+v\nwant %+v", got.sql, c.what, c.got, c.want)
		}
	}
	return nil
}
