package builder

import (
	"slices"
	"testing"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/ui"
)

func TestASortIsSpeltForTheServerInEveryLanguage(t *testing.T) {
	lang.Use(model.Chinese)
	defer lang.Use(model.English)
	if got := sortings(model.SourceColumn{Name: "age"}); !slices.Equal(got, []string{"age", "age desc"}) {
		t.Errorf("the rule would be sorted by one of %q", got)
	}
}

func TestAListMayBeTypedWithChineseCommas(t *testing.T) {
	if got := Split("春季，夏季, vip"); !slices.Equal(got, []string{"春季", "夏季", "vip"}) {
		t.Errorf("got %q", got)
	}
}

func TestARefusalIsDrawnInTheLeastRoom(t *testing.T) {
	opened, err := draft.Open(model.RuleSpec{})
	if err != nil {
		t.Fatal(err)
	}
	b := &builder{Env: &ui.Env{}, draft: opened, counter: &counter{}, catalog: &catalog{offer: &ui.Loader[offer]{}}, latest: &ui.Loader[model.Rule]{}}
	b.layOut()
	b.refusal = model.Invalid("ruleName", "is taken")
	for height := 6; height > 1; height-- {
		if lines := b.outline(60, height); len(lines) != height {
			t.Errorf("%d lines stand in %d", len(lines), height)
		}
	}
}
